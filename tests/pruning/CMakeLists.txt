find_package(ZLIB REQUIRED)
weir_test(pruning_test SOURCES pruning_test.cc LIBRARIES weir_query PkgConfig::re2 ZLIB::ZLIB)
