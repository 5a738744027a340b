# The headers, the libraries and the tool, with packages for CMake and pkg-config. Their paths into
# the installation are relative, so it can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

target_link_options(weir INTERFACE "$<INSTALL_INTERFACE:${weir_runtime_flags}>")
cmake_path(GET weir_runtime_dir PARENT_PATH dependency_prefix)

# Installed, it finds its libraries where it found them in the build.
set_target_properties(weir_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET weir_shared APPEND PROPERTY INSTALL_RPATH ${CMAKE_BUILD_RPATH} ${weir_runtime_dir})

install(DIRECTORY include/weir TYPE INCLUDE)
install(TARGETS weir EXPORT weir-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS weir_shared EXPORT weir-shared-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(TARGET weir-tool AND weir_runtime_dir)
  include(cmake/portable_tool.cmake)
elseif(TARGET weir-tool)
  install(TARGETS weir-tool)
endif()

set(generated ${PROJECT_BINARY_DIR}/package)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
configure_file(cmake/weir-config.cmake.in ${generated}/weir-config.cmake @ONLY)
write_basic_package_version_file(${generated}/weir-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT weir-targets NAMESPACE weir:: DESTINATION ${package_dir})
install(EXPORT weir-shared-targets NAMESPACE weir:: DESTINATION ${package_dir})
install(FILES ${generated}/weir-config.cmake ${generated}/weir-config-version.cmake
              cmake/dependencies.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})

function(install_pc_file pc_name requires)
  list(JOIN requires " " pc_requires)
  list(JOIN ARGN " " pc_libs)
  configure_file(cmake/weir.pc.in ${generated}/${pc_name}.pc @ONLY)
  install(FILES ${generated}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install_pc_file(weir "" [[-L${libdir} -Wl,-rpath,${libdir}]] ${weir_runtime_flags} -lweir)

# A package of its own, because `pkg-config --static` would still link libweir.so, and would ask for
# the dependencies of shared libraries. RocksDB does not have a usable .pc file everywhere.
set(requires ${weir_dependencies})
list(FILTER requires INCLUDE REGEX "^absl::")
list(TRANSFORM requires REPLACE "::" "_")
list(APPEND requires fmt libcrypto libcurl liblz4 libxxhash pugixml simdjson)
set(aws_libraries "")
if(AWS::aws-c-auth IN_LIST weir_dependencies)
  get_target_property(aws_library AWS::aws-c-auth LOCATION)
  cmake_path(GET aws_library PARENT_PATH aws_folder)
  set(aws_libraries -L${aws_folder} -laws-c-auth -laws-c-sdkutils -laws-c-http -laws-c-compression
                    -laws-c-io -laws-c-cal -laws-c-common -ls2n)
endif()
install_pc_file(weir-static "${requires}"
  [[-L${libdir}]] ${weir_runtime_flags} -l:libweir.a ${aws_libraries} -lrocksdb -pthread -lstdc++ -lm)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME weir-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
endif()
