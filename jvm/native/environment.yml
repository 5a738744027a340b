# For the library in the jars: LZ4 as an archive, which cannot be installed beside the shared one,
# and the licence of LevelDB, which RocksDB's package leaves out.
name: weir-lz4
channels:
  - conda-forge
  - nodefaults
dependencies:
  - lz4-c-static=1.9.4
  - leveldb=1.23
