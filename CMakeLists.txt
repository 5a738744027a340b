cmake_minimum_required(VERSION 3.22)
project(weir VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An embeddable state backend for stream processors")

option(WEIR_BUILD_TOOLS "Build the weir tool and the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_BENCHMARKS "Build weir-bench" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_JNI "Build the native part of the Flink backend" OFF)
option(WEIR_WERROR "Treat warnings as errors" OFF)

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

include(cmake/dependencies.cmake)

# What code behind the public headers compiles with.
add_library(weir_internal INTERFACE)
target_include_directories(weir_internal INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_internal INTERFACE fmt::fmt PkgConfig::xxhash)

add_library(weir STATIC)
add_library(weir::weir ALIAS weir)
target_compile_features(weir PUBLIC cxx_std_20)
target_compile_options(weir PRIVATE -fno-semantic-interposition)
target_include_directories(weir PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weir PRIVATE weir_internal Threads::Threads)
set_target_properties(weir PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_subdirectory(serializers)
add_subdirectory(src)
add_subdirectory(snapshot)

if(WEIR_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(examples)
endif()
if(WEIR_BUILD_JNI)
  add_subdirectory(flink/native)
endif()
if(WEIR_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(WEIR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
