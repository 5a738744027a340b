target_sources(weir PRIVATE
  recent_timers.cc
  store_timers.cc
  timer_heap.cc
  timer_log.cc
  timers.cc)
