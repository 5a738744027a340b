target_sources(weir-tool PRIVATE
  bookmark.cc
  command.cc
  latest_rows.cc
  latest_rows_baseline.cc
  options.cc
  output.cc
  repeatable_source.cc
  replay.cc
  row_codec.cc
  skew_report.cc
  time_filter.cc
  window_counts.cc
  window_counts_baseline.cc
  window_task.cc)
