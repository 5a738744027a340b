target_sources(weir PRIVATE
  backend.cc
  catalog.cc
  cut.cc
  declare.cc
  envelope.cc
  open.cc
  operator_shares.cc
  part.cc
  part_files.cc
  restore.cc
  restore_plan.cc
  settled_expiry.cc
  state_rules.cc)
