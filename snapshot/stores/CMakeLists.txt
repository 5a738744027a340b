target_sources(weir PRIVATE
  directory_store.cc
  file_system.cc
  object_name.cc
  object_store.cc
  open_object_store.cc
  percent_coding.cc)
