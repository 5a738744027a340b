# Compiles neighbouring sources as one, since most of a build's time goes to the headers that they
# share. So names in unnamed namespaces must differ within a folder.

function(weir_compile_together target)
  set(batch_size 12)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    # A flattened function would take in all that it calls in the other files.
    file(STRINGS ${source} flattened REGEX "gnu::flatten")
    if(flattened)
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    list(LENGTH in_${folder} earlier)
    list(APPEND in_${folder} ${source})
    math(EXPR batch "${earlier} / ${batch_size}")
    set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                PROPERTIES UNITY_GROUP ${folder}_${batch})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, in which a type of an unnamed namespace is suspect.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

foreach(target IN ITEMS weir weir-tool weir_flink_formats weir_input weir_query weir_rewrite)
  if(TARGET ${target})
    weir_compile_together(${target})
  endif()
endforeach()
