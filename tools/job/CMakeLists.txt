target_sources(weir-tool PRIVATE
  job.cc
  measurement.cc
  report.cc
  root_check.cc
  scratch_directory.cc
  worker.cc)
