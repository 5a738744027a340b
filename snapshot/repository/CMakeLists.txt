target_sources(weir PRIVATE
  attempt.cc
  collector.cc
  files_in_root.cc
  hold.cc
  job.cc
  layout.cc
  manifest.cc
  ownership.cc
  repository.cc
  root.cc
  roster.cc
  setbacks.cc
  stored_cuts.cc
  stored_snapshot.cc
  uploader.cc
  write_snapshot.cc)
