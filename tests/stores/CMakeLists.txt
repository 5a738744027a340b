weir_test(stores_test
  SOURCES contract_test.cc credential_chain_test.cc credentials_test.cc damage_test.cc
          s3_encryption_test.cc s3_parsing_test.cc s3_probe_test.cc s3_ranges_test.cc
          s3_signature_test.cc s3_store_test.cc)
