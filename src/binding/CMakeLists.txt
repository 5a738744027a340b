target_sources(weir PRIVATE
  backend.cc
  boundary.cc
  keyed_state.cc
  operator_state.cc
  snapshots.cc)
