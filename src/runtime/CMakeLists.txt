target_sources(weir PRIVATE
  block_cache.cc
  memory_pool.cc
  work_directory.cc)
