add_executable(weir-throttle throttle.cc)
target_link_libraries(weir-throttle PRIVATE Threads::Threads)

add_executable(weir-bench-restore disk_gauge.cc job.cc restore_bench.cc)
target_link_libraries(weir-bench-restore PRIVATE weir_bench_harness)
