cmake_minimum_required(VERSION 3.22)
project(weir VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "An embeddable state backend for stream processors")

option(WEIR_BUILD_TOOLS "Build the weir tool and the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_BENCHMARKS "Build weir-bench, which needs the tools" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_JNI "Build the native library of jvm/" OFF)
option(WEIR_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_UNITY_BUILD "Compile sources in batches, which is quicker from scratch" ON)
option(WEIR_WERROR "Treat warnings as errors" OFF)
set(WEIR_SANITIZE "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${WEIR_WERROR}>:-Werror>)
# Keeps the checkout's path out of messages, so that ccache can serve another checkout.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(WEIR_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

# The AWS libraries set this later, and a second run of CMake would then change every command.
set(THREADS_PREFER_PTHREAD_FLAG ON)
set(weir_find_mode REQUIRED)
include(cmake/dependencies.cmake)

# What code behind the public headers compiles with.
add_library(weir_internal INTERFACE)
target_include_directories(weir_internal INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_internal INTERFACE fmt::fmt PkgConfig::xxhash)

add_library(weir STATIC)
add_library(weir::weir ALIAS weir)
target_compile_features(weir PUBLIC cxx_std_20)
target_compile_options(weir PRIVATE -fno-semantic-interposition)
if(NOT WEIR_SANITIZE)
  # One wide load of two fields that were just stored waits for every earlier store, and those of the
  # last write may be waiting for main memory.
  target_compile_options(weir PRIVATE -fno-tree-slp-vectorize)
endif()
# Hot calls are flattened already, and with LTO, GCC 14 had not linked them after 25 minutes.
target_compile_options(weir PRIVATE -fno-lto)
target_include_directories(weir PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(weir PRIVATE
  $<BUILD_INTERFACE:weir_internal> fmt::fmt PkgConfig::xxhash Threads::Threads)
set_target_properties(weir PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_subdirectory(serializers)
add_subdirectory(src)
add_subdirectory(snapshot)

get_target_property(weir_dependencies weir LINK_LIBRARIES)
get_target_property(weir_optional_libraries weir WEIR_OPTIONAL_LIBRARIES)
list(APPEND weir_dependencies ${weir_optional_libraries})
string(REGEX MATCHALL "[A-Za-z0-9_]+::[A-Za-z0-9_-]+" weir_dependencies "${weir_dependencies}")
list(REMOVE_DUPLICATES weir_dependencies)
include(cmake/shared_library.cmake)

if(WEIR_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(examples)
endif()
if(WEIR_BUILD_JNI)
  add_subdirectory(jvm/native)
endif()
if(WEIR_BUILD_JNI OR WEIR_BUILD_TOOLS)
  add_subdirectory(kafka-streams/native)
endif()
if(WEIR_BUILD_BENCHMARKS AND WEIR_BUILD_TOOLS)
  add_subdirectory(bench)
  add_subdirectory(bench/restore)
endif()
include(cmake/unity.cmake)
if(WEIR_INSTALL)
  include(cmake/install.cmake)
endif()
if(WEIR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
