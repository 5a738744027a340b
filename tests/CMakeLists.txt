find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the library, so optimising them would only slow the build.
add_compile_options(-O0)

add_library(weir_test_support STATIC
  support/files.cc
  support/history.cc
  support/job.cc
  support/loopback_server.cc
  support/mock_bucket.cc
  support/mock_s3.cc
  support/mock_signature.cc
  support/s3.cc)
weir_compile_together(weir_test_support)
target_include_directories(weir_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_test_support PUBLIC weir weir_internal GTest::gmock GTest::gtest_main)
target_link_libraries(weir_test_support PRIVATE OpenSSL::Crypto)
set_source_files_properties(support/files.cc PROPERTIES
  COMPILE_DEFINITIONS WEIR_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")

# As an object, it is linked although nothing refers to it.
add_library(weir_no_cloud OBJECT support/no_cloud.cc)
target_include_directories(weir_no_cloud PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_test_support INTERFACE weir_no_cloud $<TARGET_OBJECTS:weir_no_cloud>)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
             ${CMAKE_CURRENT_SOURCE_DIR}/support/no_cloud.cmake)

add_custom_target(threaded-tests)

# THREADS marks a program whose tests run threads against each other, for TSan.
# weir_test(<name> [THREADS] [LABEL <label>] SOURCES <file>... [LIBRARIES <target>...])
function(weir_test name)
  cmake_parse_arguments(ARG THREADS LABEL "SOURCES;LIBRARIES" ${ARGN})
  if(NOT ARG_LABEL)
    set(ARG_LABEL core)
  endif()
  add_executable(${name} ${ARG_SOURCES})
  weir_compile_together(${name})
  if(ARG_THREADS)
    string(APPEND ARG_LABEL -threads)
    add_dependencies(threaded-tests ${name})
  endif()
  target_link_libraries(${name} PRIVATE weir_test_support ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${ARG_LABEL} TIMEOUT 600)
endfunction()

add_subdirectory(base)
add_subdirectory(c_api)
add_subdirectory(core)
add_subdirectory(cost)
add_subdirectory(package)
add_subdirectory(remote)
add_subdirectory(repository)
add_subdirectory(runtime)
add_subdirectory(serializers)
add_subdirectory(stores)
add_subdirectory(stress)
add_subdirectory(windows)
if(WEIR_BUILD_TOOLS)
  add_library(weir_test_tool STATIC support/tool.cc)
  target_link_libraries(weir_test_tool PUBLIC weir_test_support)
  target_compile_definitions(weir_test_tool PRIVATE WEIR_TOOL_PATH="$<TARGET_FILE:weir-tool>")
  add_dependencies(weir_test_tool weir-tool)

  add_subdirectory(commands)
  add_subdirectory(flink)
  add_subdirectory(formats)
  add_subdirectory(fuzz)
  add_subdirectory(input)
  add_subdirectory(kafka)
  add_subdirectory(pruning)
  add_subdirectory(replay)
  add_subdirectory(savepoint)
endif()
