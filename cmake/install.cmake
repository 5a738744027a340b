# The headers, the library and the tool, with packages for CMake and pkg-config. All paths in them
# are relative, so an installation can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(DIRECTORY include/weir TYPE INCLUDE)
install(TARGETS weir EXPORT weir-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(TARGET weir-tool)
  # Installed, it finds its libraries where it found them in the build.
  set_target_properties(weir-tool PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET weir-tool APPEND PROPERTY INSTALL_RPATH ${CMAKE_BUILD_RPATH})
  install(TARGETS weir-tool)
endif()

get_target_property(weir_dependencies weir LINK_LIBRARIES)
string(REGEX MATCHALL "[A-Za-z0-9_]+::[A-Za-z0-9_]+" weir_dependencies "${weir_dependencies}")
list(REMOVE_DUPLICATES weir_dependencies)

set(generated ${PROJECT_BINARY_DIR}/package)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
configure_file(cmake/weir-config.cmake.in ${generated}/weir-config.cmake @ONLY)
write_basic_package_version_file(${generated}/weir-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT weir-targets NAMESPACE weir:: DESTINATION ${package_dir})
install(FILES ${generated}/weir-config.cmake ${generated}/weir-config-version.cmake
              cmake/dependencies.cmake
        DESTINATION ${package_dir})

# The dependencies are not private ones: `pkg-config --static` would ask for theirs too, although
# they are shared libraries. RocksDB does not have a usable .pc file everywhere.
set(pc_requires ${weir_dependencies})
list(FILTER pc_requires INCLUDE REGEX "^absl::")
list(TRANSFORM pc_requires REPLACE "::" "_")
list(APPEND pc_requires fmt libcrypto libcurl liblz4 libxxhash pugixml simdjson)
list(JOIN pc_requires " " pc_requires)
cmake_path(GET ROCKSDB_LIBRARY PARENT_PATH rocksdb_dir)
set(pc_rocksdb "-L${rocksdb_dir} -lrocksdb")
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
configure_file(cmake/weir.pc.in ${generated}/weir.pc @ONLY)
install(FILES ${generated}/weir.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME weir-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
endif()
