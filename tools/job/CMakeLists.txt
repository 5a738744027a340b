target_sources(weir-tool PRIVATE
  backend_job.cc
  baseline_job.cc
  disk_watch.cc
  lanes.cc
  measurement.cc
  report.cc
  root_check.cc
  scratch_directory.cc)
