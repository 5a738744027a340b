# A JVM may have loaded another RocksDB. So all that conda has as archives is linked into ${target},
# and hidden.

cmake_path(GET ROCKSDB_LIBRARY PARENT_PATH libraries)
cmake_path(GET libraries PARENT_PATH prefix)
set(archives ${libraries}/librocksdb.a ${WEIR_LZ4_ARCHIVE} ${libraries}/libxxhash.a)
target_sources(${target} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/fmt_inside.cc)

foreach(package rocksdb lz4-c xxhash fmt libabseil)
  list(APPEND licences ${prefix}/licences/${package})
endforeach()
cmake_path(GET WEIR_LZ4_ARCHIVE PARENT_PATH extras)
list(APPEND licences ${extras}/../licences/leveldb ${prefix}/share/licenses/libstdc++)
set(patchelf ${extras}/../bin/patchelf)

# RocksDB refers to codecs that Weir never selects: it only writes with it, and only LZ4.
execute_process(COMMAND ${CMAKE_NM} --undefined-only --format=just-symbols ${libraries}/librocksdb.a
                OUTPUT_VARIABLE undefined COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" undefined "${undefined}")
list(FILTER undefined INCLUDE REGEX "^(_Z(T[IV])?N6snappy|ZSTD_|ZDICT_|deflate|inflate)")
list(REMOVE_DUPLICATES undefined)
list(TRANSFORM undefined APPEND " = WeirAbsentCodec\\;\n")
string(JOIN "" script ${undefined})
file(CONFIGURE OUTPUT absent_codecs.ld CONTENT "${script}")
target_sources(${target} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/absent_codecs.cc)
list(APPEND archives ${CMAKE_CURRENT_BINARY_DIR}/absent_codecs.ld)
