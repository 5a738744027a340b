find_path(JNI_INCLUDE_DIR jni.h HINTS ENV JAVA_HOME PATH_SUFFIXES include REQUIRED)

add_library(weir_jni MODULE backend_jni.cc cut_jni.cc java.cc requests.cc scan.cc)
target_include_directories(weir_jni SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_INCLUDE_DIR}/linux)

# A JVM has its own C++ runtime loaded, which may be older than RocksDB needs, and often the
# engine's RocksDB too. So ours are linked in and hidden. Distributions build RocksDB's archive without
# -fPIC, but their shared library suits their own JVM.
cmake_path(GET ROCKSDB_LIBRARY PARENT_PATH rocksdb_folder)
set(rocksdb weir::rocksdb)
if(EXISTS ${rocksdb_folder}/../conda-meta)
  find_package(Snappy REQUIRED)
  pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzstd zlib)
  set(rocksdb ${rocksdb_folder}/librocksdb.a Snappy::snappy PkgConfig::lz4 PkgConfig::codecs)
  target_link_options(weir_jni PRIVATE -static-libstdc++ -static-libgcc)
endif()

# The archive is named twice so that it precedes RocksDB's, which must precede the shared RocksDB.
target_link_libraries(weir_jni PRIVATE $<TARGET_FILE:weir> ${rocksdb} weir weir_internal
                                       ${CMAKE_DL_LIBS})
target_link_options(weir_jni PRIVATE
  LINKER:--as-needed,--gc-sections,--no-undefined,--disable-new-dtags
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# Gathers the library and those it needs, for the jar.
set_target_properties(weir_jni PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS weir_jni DESTINATION . COMPONENT jvm EXCLUDE_FROM_ALL)
install(CODE "set(library $<TARGET_FILE:weir_jni>)" CODE "set(strip ${CMAKE_STRIP})"
        SCRIPT bundle.cmake COMPONENT jvm EXCLUDE_FROM_ALL)
