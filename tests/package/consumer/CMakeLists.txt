# A user's project. package_test.sh copies it out of the checkout, along with the two examples.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

if(ONLY_C)
  find_package(weir 0.1 REQUIRED COMPONENTS shared)
  add_executable(keyed_job keyed_job.c)
  target_link_libraries(keyed_job PRIVATE weir::shared)
  return()
endif()

enable_language(CXX)
if(WEIR_URL)
  include(FetchContent)
  FetchContent_Declare(weir GIT_REPOSITORY ${WEIR_URL} GIT_TAG main SOURCE_DIR ${WEIR_CHECKOUT})
  FetchContent_MakeAvailable(weir)
else()
  find_package(weir 0.1 REQUIRED)
  find_package(weir REQUIRED)  # As a dependency of the project might.
endif()

add_executable(enrichment enrichment.cc)
target_link_libraries(enrichment PRIVATE weir::weir)

add_executable(keyed_job keyed_job.c)
target_link_libraries(keyed_job PRIVATE weir::weir)
