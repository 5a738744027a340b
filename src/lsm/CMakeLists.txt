target_sources(weir PRIVATE
  compaction.cc
  compaction_plan.cc
  drain.cc
  key_bounds.cc
  lsm.cc
  row_cursor.cc
  run_writer.cc
  table_set.cc)
