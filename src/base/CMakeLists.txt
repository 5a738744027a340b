target_sources(weir PRIVATE
  error.cc
  file_system.cc
  hash.cc
  hash64.cc
  status.cc
  temporary_folder.cc
  utf8.cc)
