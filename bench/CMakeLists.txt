find_package(benchmark REQUIRED)

add_library(weir_bench_harness STATIC harness.cc)
target_link_libraries(weir_bench_harness PUBLIC weir weir_internal benchmark::benchmark)

add_executable(weir-bench
  amplification_bench.cc
  cold_bench.cc
  collection_bench.cc
  crowd_bench.cc
  index_bench.cc
  lifetime/history.cc
  lifetime/job.cc
  lifetime/lifetime_bench.cc
  lifetime/rocksdb_store.cc
  lifetime/weir_store.cc
  memory_bench.cc
  pruning_bench.cc
  snapshot_bench.cc
  time_bench.cc
  value_bench.cc)
target_link_libraries(weir-bench PRIVATE
  weir_baseline weir_bench_harness weir_query weir::rocksdb absl::flat_hash_map benchmark::benchmark_main)

add_executable(weir-charts charts.cc)
target_link_libraries(weir-charts PRIVATE fmt::fmt simdjson::simdjson)

add_executable(weir-scale scale.cc)
target_link_libraries(weir-scale PRIVATE weir_bench_harness)
target_compile_definitions(weir-scale PRIVATE WEIR_TOOL_PATH="$<TARGET_FILE:weir-tool>")
add_dependencies(weir-scale weir-tool)
