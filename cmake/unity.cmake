# Compiles a target's sources in a few large batches, since much of a build's time goes to the headers
# and templates that they share. So names in unnamed namespaces must differ within a batch.

# A batch can take over 2 GiB to compile, so memory bounds how many do at once.
cmake_host_system_information(RESULT weir_memory_mib QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR weir_batches_at_once "1 + ${weir_memory_mib} / 3072")
set_property(GLOBAL APPEND PROPERTY JOB_POOLS weir_batches=${weir_batches_at_once})

# Each further argument is a pattern for how the paths of one batch start. The rest make the last.
function(weir_compile_together target)
  if(NOT WEIR_UNITY_BUILD)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    # A flattened function would take in all that it calls in the other files.
    file(STRINGS ${source} flattened REGEX "gnu::flatten")
    if(flattened)
      continue()
    endif()
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    set(batch 0)
    foreach(pattern IN LISTS ARGN)
      if(path MATCHES "^${pattern}")
        break()
      endif()
      math(EXPR batch "${batch} + 1")
    endforeach()
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${batch})
  endforeach()
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP JOB_POOL_COMPILE weir_batches)
  # GCC takes an included source for a header, in which a type of an unnamed namespace is suspect.
  # It also spends a seventh of its time collecting garbage, unless it may have a gigabyte.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;--param=ggc-min-heapsize=1048576>")
endfunction()

# A program that links statically takes whole batches. The repository and the C API need S3 and its
# libraries, which Flink's jar must do without.
weir_compile_together(weir src/binding/c/ snapshot/object_store snapshot/repository
                      "(serializers|src/(base|lsm|runtime|table))")
if(WEIR_BUILD_TOOLS)
  weir_compile_together(weir-tool tools/inspect)
  # These bring in the constants of other enums, with the same names as those of the rest.
  weir_compile_together(weir_flink_formats tools/inspect/flink/avro_ tools/inspect/flink/state_header)
  foreach(target IN ITEMS weir_baseline weir_dump_entry weir_input weir_kafka_formats
                          weir_kafka_stores weir_query weir_rewrite weir_tool_common)
    weir_compile_together(${target})
  endforeach()
endif()
