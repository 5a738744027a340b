target_sources(weir PRIVATE
  checked_range.cc
  connection_pool.cc
  credential_cache.cc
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
  s3_credentials.cc
  s3_download.cc
  s3_encryption.cc
  s3_listing.cc
  s3_probe.cc
  s3_replies.cc
  s3_signature.cc
  s3_store.cc
  s3_upload.cc)
target_link_libraries(weir PRIVATE
  absl::strings absl::time CURL::libcurl OpenSSL::Crypto pugixml::pugixml)

if(TARGET AWS::aws-c-auth)
  # Older versions cannot be told where the instance's metadata service is.
  include(CheckStructHasMember)
  get_target_property(CMAKE_REQUIRED_INCLUDES AWS::aws-c-auth INTERFACE_INCLUDE_DIRECTORIES)
  check_struct_has_member(aws_credentials_provider_imds_options imds_endpoint
                          aws/auth/credentials.h WEIR_AWS_AUTH_IS_RECENT LANGUAGE CXX)
endif()
if(TARGET AWS::aws-c-auth AND WEIR_AWS_AUTH_IS_RECENT)
  # Only these two files are compiled with it.
  target_sources(weir PRIVATE aws_runtime.cc credential_chain.cc)
  list(TRANSFORM CMAKE_REQUIRED_INCLUDES PREPEND -isystem OUTPUT_VARIABLE aws_includes)
  set_source_files_properties(aws_runtime.cc credential_chain.cc TARGET_DIRECTORY weir PROPERTIES
    COMPILE_OPTIONS "${aws_includes}")
  target_link_libraries(weir INTERFACE $<LINK_ONLY:AWS::aws-c-auth>)
  set_property(TARGET weir PROPERTY WEIR_OPTIONAL_LIBRARIES AWS::aws-c-auth)
else()
  message(WARNING "aws-c-auth is missing or too old. Weir will take S3 credentials only from the "
                  "environment or a callback, and not from a profile, web identity, a container "
                  "or an instance.")
  target_sources(weir PRIVATE credential_chain_absent.cc)
endif()
