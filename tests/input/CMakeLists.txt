find_package(ZLIB REQUIRED)

weir_test(input_test SOURCES reader_test.cc values_test.cc LIBRARIES weir_input ZLIB::ZLIB)
