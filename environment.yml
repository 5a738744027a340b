# The reference toolchain and libraries. The scripts install it when micromamba, mamba or conda is
# on the PATH.
name: weir
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=14.4.0
  - gxx_linux-64=14.4.0
  # What is built with it needs no newer C library.
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - pkg-config=0.29.2
  - rocksdb=11.8.1=*_default
  - lz4-c=1.10.0
  - xxhash=0.8.3
  - libabseil=20260526.0
  - fmt=12.2.0
  - re2=2025.11.05
  - libcurl=8.23.0
  - openssl=3.6.5
  - aws-c-auth=1.0.0
  - pugixml=1.15
  - snappy=1.2.2
  - zlib=1.3.2
  - libarchive=3.8.9
  - simdjson=4.6.11
  - cli11=2.7.2
  - gtest=1.17.0
  - gmock=1.17.0
  - benchmark=1.9.5
