# What the library links. The installed package reads this file too, with another weir_find_mode.

foreach(weir_package Threads absl fmt CURL pugixml simdjson PkgConfig)
  find_package(${weir_package} ${weir_find_mode})
endforeach()
find_package(OpenSSL 3 ${weir_find_mode} COMPONENTS Crypto)

# Optional, for the chain of S3 credentials. The function keeps in the variables that it sets.
function(weir_find_aws_auth)
  find_package(aws-c-auth CONFIG QUIET)
endfunction()
weir_find_aws_auth()

# Distributions ship these without CMake packages, or with ones that need every optional codec.
if(PKG_CONFIG_FOUND)
  pkg_check_modules(lz4 ${weir_find_mode} IMPORTED_TARGET liblz4)
  pkg_check_modules(xxhash ${weir_find_mode} IMPORTED_TARGET libxxhash>=0.8)
endif()

find_path(ROCKSDB_INCLUDE_DIR rocksdb/db.h)
find_library(ROCKSDB_LIBRARY rocksdb)
if(NOT ROCKSDB_INCLUDE_DIR OR NOT ROCKSDB_LIBRARY)
  if(weir_find_mode STREQUAL REQUIRED)
    message(FATAL_ERROR "RocksDB was not found. Add its prefix to CMAKE_PREFIX_PATH.")
  endif()
elseif(NOT TARGET weir::rocksdb)
  add_library(weir::rocksdb UNKNOWN IMPORTED)
  set_target_properties(weir::rocksdb PROPERTIES
    IMPORTED_LOCATION ${ROCKSDB_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ROCKSDB_INCLUDE_DIR})
endif()
