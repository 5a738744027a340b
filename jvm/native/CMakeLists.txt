set(WEIR_LZ4_ARCHIVE "" CACHE FILEPATH "With conda's packages, makes the JNI library stand alone")
find_path(JNI_INCLUDE_DIR jni.h HINTS ENV JAVA_HOME PATH_SUFFIXES include REQUIRED)

add_library(weir_jni MODULE backend_jni.cc batch.cc budget_jni.cc cut_jni.cc interrupter.cc java.cc
                            java_files.cc process_jni.cc requests.cc scan.cc)
target_include_directories(weir_jni SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_INCLUDE_DIR}/linux)
set_source_files_properties(process_jni.cc PROPERTIES
  COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")

# Distributions build RocksDB's archive without -fPIC, so there the jar carries shared libraries.
set(archives "")
set(licences "")
if(WEIR_LZ4_ARCHIVE)
  include(standalone.cmake)
endif()

# The archive is named twice so that it precedes the others, which must precede the shared ones.
target_link_libraries(weir_jni PRIVATE $<TARGET_FILE:weir> ${archives} weir weir_internal
                                       ${CMAKE_DL_LIBS})
# It stays when a class loader goes, for the next one and for threads that have yet to end.
target_link_options(weir_jni PRIVATE
  LINKER:--as-needed,--gc-sections,--no-undefined,--disable-new-dtags,-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# Gathers what the jar must carry.
set_target_properties(weir_jni PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS weir_jni DESTINATION weir/jvm/native COMPONENT jvm EXCLUDE_FROM_ALL)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE NOTICE DESTINATION META-INF
        COMPONENT jvm EXCLUDE_FROM_ALL)
install(DIRECTORY ${licences} DESTINATION META-INF/licenses COMPONENT jvm EXCLUDE_FROM_ALL)
install(CODE "set(library $<TARGET_FILE:weir_jni>)" CODE "set(strip ${CMAKE_STRIP})"
        SCRIPT bundle.cmake COMPONENT jvm EXCLUDE_FROM_ALL)
