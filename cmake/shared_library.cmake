# libweir.so, from the objects of libweir.a.

# Dependencies outside the system's folders, such as conda's, come with a C++ runtime of their own.
# Users' programs must be linked with that, and find it all when they start.
cmake_path(GET ROCKSDB_LIBRARY PARENT_PATH weir_runtime_dir)
if(weir_runtime_dir MATCHES "^(/usr)?/lib")
  set(weir_runtime_dir "")
else()
  set(weir_runtime_flags
      -L${weir_runtime_dir} -Wl,-rpath,${weir_runtime_dir} -Wl,-rpath-link,${weir_runtime_dir})
endif()

# The environment's folder, if they are conda's, and the code with which an install rule gets
# take_along().
cmake_path(GET weir_runtime_dir PARENT_PATH weir_conda)
if(NOT EXISTS "${weir_conda}/conda-meta")
  set(weir_conda "")
endif()
set(weir_take_along "
  set(conda [[${weir_conda}]])
  set(compiler [[${CMAKE_CXX_COMPILER}]])
  set(nm [[${CMAKE_NM}]])
  set(strip [[${CMAKE_STRIP}]])
  include([[${CMAKE_CURRENT_LIST_DIR}/take_along.cmake]])")

add_library(weir_shared SHARED $<TARGET_OBJECTS:weir>)
add_library(weir::shared ALIAS weir_shared)
add_dependencies(weir_shared weir)
target_compile_features(weir_shared INTERFACE cxx_std_20)
target_include_directories(weir_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(weir_shared PRIVATE ${weir_dependencies})
target_link_options(weir_shared INTERFACE ${weir_runtime_flags} PRIVATE
  LINKER:--as-needed,--no-undefined,-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
# The C++ API has inline code, so each minor version has a soname of its own.
set_target_properties(weir_shared PROPERTIES
  OUTPUT_NAME weir
  EXPORT_NAME shared
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
if(NOT WEIR_INSTALL)
  set_target_properties(weir_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
