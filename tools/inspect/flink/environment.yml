# Avro's C library and its JSON parser, for the tool. The package needs an older zlib and Snappy
# than Weir does, so it cannot be installed beside them. The parts of its archive that the tool
# links need neither.
name: weir-avro
channels:
  - conda-forge
  - nodefaults
dependencies:
  - avro=1.8.2=h05e4be9_1000
  - jansson=2.14.1
