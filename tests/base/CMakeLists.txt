weir_test(base_test SOURCES base_test.cc)

weir_test(mounts_test SOURCES mount_shim.cc mounts_test.cc
                              ${PROJECT_SOURCE_DIR}/tools/job/scratch_directory.cc)
target_link_options(mounts_test PRIVATE LINKER:--wrap=open,--wrap=syscall)
