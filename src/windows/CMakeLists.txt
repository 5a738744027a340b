target_sources(weir PRIVATE
  aligned_windows.cc
  salting.cc
  salting_phases.cc
  session_index.cc
  session_windows.cc
  window_store.cc
  windows.cc)
