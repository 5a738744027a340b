weir_test(stores_test SOURCES contract_test.cc)
