find_package(benchmark REQUIRED)

add_executable(weir-bench
  amplification_bench.cc
  collection_bench.cc
  harness.cc
  index_bench.cc
  plain_rocksdb.cc
  pruning_bench.cc
  snapshot_bench.cc
  time_bench.cc
  value_bench.cc)
target_link_libraries(weir-bench PRIVATE
  weir weir_internal weir::rocksdb absl::btree absl::flat_hash_map benchmark::benchmark_main)

add_executable(weir-charts charts.cc)
target_link_libraries(weir-charts PRIVATE fmt::fmt simdjson::simdjson)
