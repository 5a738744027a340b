target_sources(weir PRIVATE
  catch.cc
  session.cc
  c/backend.cc
  c/batch.cc
  c/boundary.cc
  c/cuts.cc
  c/descriptors.cc
  c/encoding.cc
  c/keyed_state.cc
  c/operator_state.cc
  c/remote_files.cc
  c/repository.cc
  c/version.cc)
set_source_files_properties(c/version.cc TARGET_DIRECTORY weir PROPERTIES
  COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
