target_sources(weir PRIVATE
  checked_range.cc
  connection_pool.cc
  digest.cc
  directory_store.cc
  http_connection.cc
  object_name.cc
  object_store.cc
  open_object_store.cc
  parallel_parts.cc
  percent_coding.cc
  s3_address.cc
  s3_client.cc
  s3_download.cc
  s3_listing.cc
  s3_probe.cc
  s3_replies.cc
  s3_signature.cc
  s3_store.cc
  s3_upload.cc)
target_link_libraries(weir PRIVATE
  absl::strings absl::time CURL::libcurl OpenSSL::Crypto pugixml::pugixml)
