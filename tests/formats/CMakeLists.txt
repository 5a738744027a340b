weir_test(formats_test SOURCES formats_test.cc LIBRARIES weir_test_tool)
target_compile_definitions(formats_test PRIVATE WEIR_FORMATS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(weir-make-fixtures make_fixtures.cc)
target_link_libraries(weir-make-fixtures PRIVATE weir_test_tool)
