target_sources(weir PRIVATE
  backend.cc
  catalog.cc
  cut.cc
  declare.cc
  envelope.cc
  open.cc
  part.cc
  restore.cc
  restore_plan.cc
  settled_expiry.cc
  state_rules.cc)
