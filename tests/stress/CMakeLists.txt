add_executable(weir-stress
  cluster.cc
  costs.cc
  disk.cc
  flaky_store.cc
  habits.cc
  keyed_steps.cc
  kills.cc
  main.cc
  simulation.cc
  table_ids.cc
  throttled_s3.cc
  world.cc)
weir_compile_together(weir-stress)
target_compile_options(weir-stress PRIVATE -O1)
target_link_libraries(weir-stress PRIVATE weir_test_support absl::cleanup)
set_target_properties(weir-stress PROPERTIES ENABLE_EXPORTS ON)  # For what replaces others' functions.
if(NOT WEIR_SANITIZE)
  target_sources(weir-stress PRIVATE block_sizes.cc)
endif()

function(weir_stress_test name)
  add_test(NAME Stress.${name} COMMAND weir-stress ${ARGN})
  set_tests_properties(Stress.${name} PROPERTIES LABELS stress TIMEOUT 1800)
endfunction()

weir_stress_test(Seeds --seed 1 --runs 1000 --seconds 20)
weir_stress_test(ARemoteFileWithALocalTwinFollowsTheSnapshots --seed 4760)
weir_stress_test(SeedsReplayExactly --seed 1 --runs 20 --seconds 5 --mode twice)
weir_stress_test(AFaultAtEveryOperation --seed 1 --mode sweep)
weir_stress_test(RealThreads --seed 1 --runs 100 --seconds 8 --mode threads)
weir_stress_test(RealKills --seed 1 --runs 50 --seconds 8 --mode kill)
weir_stress_test(Costs --seed 1 --runs 20 --seconds 15 --mode cost)

set_tests_properties(Stress.RealThreads Stress.RealKills PROPERTIES LABELS stress-threads)
add_dependencies(threaded-tests weir-stress)
