target_sources(weir PRIVATE
  base/error.cc
  base/hash.cc
  base/status.cc
  base/utf8.cc)
