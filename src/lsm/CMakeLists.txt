target_sources(weir PRIVATE
  compaction.cc
  compaction_plan.cc
  drain.cc
  key_bounds.cc
  lanes.cc
  lsm.cc
  read_plan.cc
  row_cursor.cc
  run_writer.cc
  scan_trail.cc
  survey.cc
  table_ref.cc
  table_set.cc)
