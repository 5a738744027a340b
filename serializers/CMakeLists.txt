target_sources(weir PRIVATE key_groups.cc)
