target_sources(weir PRIVATE
  appetite.cc
  arena.cc
  block_cache.cc
  file_source.cc
  gate.cc
  memory_pool.cc
  pages.cc
  reopening_file.cc
  runtime.cc
  thread_pool.cc
  work_directory.cc)
