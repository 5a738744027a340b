find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(CURL REQUIRED)
find_package(pugixml REQUIRED)
find_package(Snappy REQUIRED)
find_package(simdjson REQUIRED)

# Distributions ship these without CMake packages, or with ones that need every optional codec.
find_package(PkgConfig REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

find_path(ROCKSDB_INCLUDE_DIR rocksdb/db.h REQUIRED)
find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
add_library(weir::rocksdb UNKNOWN IMPORTED)
set_target_properties(weir::rocksdb PROPERTIES
  IMPORTED_LOCATION ${ROCKSDB_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${ROCKSDB_INCLUDE_DIR})
