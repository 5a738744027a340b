find_package(benchmark REQUIRED)

add_executable(weir-bench
  pruning_bench.cc)
target_link_libraries(weir-bench PRIVATE weir weir_internal benchmark::benchmark_main)
