# For the libraries in the jars: LZ4 as an archive, which cannot be installed beside the shared one,
# the licence of LevelDB, which RocksDB's package leaves out, and a program that renames symbols.
name: weir-lz4
channels:
  - conda-forge
  - nodefaults
dependencies:
  - lz4-c-static=1.9.4
  - leveldb=1.23
  - patchelf=0.19.2
