set(WEIR_LZ4_ARCHIVE "" CACHE FILEPATH "With conda's packages, makes the JNI libraries stand alone")
find_path(JNI_INCLUDE_DIR jni.h HINTS ENV JAVA_HOME PATH_SUFFIXES include REQUIRED)
include(jni_library.cmake)

add_library(weir_jni MODULE backend_jni.cc batch.cc budget_jni.cc cut_jni.cc interrupter.cc java.cc
                            java_files.cc process_jni.cc requests.cc scan.cc)
set_source_files_properties(process_jni.cc PROPERTIES
  COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
weir_jni_library(weir_jni jvm)
if(WEIR_LZ4_ARCHIVE)
  # A JVM may have loaded an older C++ runtime.
  target_link_options(weir_jni PRIVATE -static-libstdc++ -static-libgcc)
endif()
