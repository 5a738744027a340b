# Links a JNI library, and adds the component that gathers what its jar must carry. The caller's
# folder has its exports.map and NOTICE.
function(weir_jni_library target component)
  target_include_directories(${target} SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_INCLUDE_DIR}/linux)

  # Distributions build RocksDB's archive without -fPIC, so there the jar carries shared libraries.
  set(archives "")
  set(licences "")
  set(patchelf "")
  if(WEIR_LZ4_ARCHIVE)
    include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/standalone.cmake)
  endif()

  # The archive is named twice so that it precedes the others, which must precede the shared ones.
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE own_archives)
  target_link_libraries(${target} PRIVATE ${own_archives} $<TARGET_FILE:weir> ${archives} ${ARGN}
                                          weir weir_internal ${CMAKE_DL_LIBS})
  # It stays when a class loader goes, for the next one and for threads that have yet to end.
  target_link_options(${target} PRIVATE
    LINKER:--as-needed,--gc-sections,--no-undefined,--disable-new-dtags,-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

  set(folder weir/${component}/native)
  set(only COMPONENT ${component} EXCLUDE_FROM_ALL)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS ${target} DESTINATION ${folder} ${only})
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE NOTICE DESTINATION META-INF ${only})
  install(DIRECTORY ${licences} DESTINATION META-INF/licenses ${only})
  install(CODE "${weir_take_along}
                set(library [[$<TARGET_FILE:${target}>]])
                set(folder \${CMAKE_INSTALL_PREFIX}/${folder})
                set(patchelf [[${patchelf}]])"
          SCRIPT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundle.cmake ${only})
endfunction()
