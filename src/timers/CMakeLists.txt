target_sources(weir PRIVATE
  foresight.cc
  recent_timers.cc
  timer_heap.cc
  timer_log.cc
  timer_storage.cc
  timers.cc)
