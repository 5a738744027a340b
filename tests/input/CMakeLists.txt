find_package(LibArchive REQUIRED)

weir_test(input_test SOURCES compression_test.cc reader_test.cc streams_test.cc values_test.cc
  LIBRARIES weir_input LibArchive::LibArchive)
