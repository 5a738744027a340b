# The stores need no JVM, so the tests and the tool can use them.
add_library(weir_kafka_stores STATIC key_index.cc key_value_store.cc segment_scan.cc
                                     store_root.cc timed_store.cc)
target_include_directories(weir_kafka_stores PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_kafka_stores PUBLIC weir)
set_target_properties(weir_kafka_stores PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(NOT WEIR_BUILD_JNI)
  return()
endif()

set(jvm ${PROJECT_SOURCE_DIR}/jvm/native)
add_library(weir_kafka_jni MODULE root_jni.cc store_jni.cc ${jvm}/java.cc)
target_include_directories(weir_kafka_jni PRIVATE ${jvm})
# Conda has pugixml and Abseil only as shared libraries, and exceptions pass between them and Weir.
# So they all share one C++ runtime, which lies beside them in the jar.
weir_jni_library(weir_kafka_jni kafka weir_kafka_stores)
