# The stores need no JVM, so the tests and the tool can use them.
add_library(weir_kafka_stores STATIC key_value_store.cc segment_scan.cc store_root.cc
                                     timed_store.cc)
target_include_directories(weir_kafka_stores PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_kafka_stores PUBLIC weir)
set_target_properties(weir_kafka_stores PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(NOT WEIR_BUILD_JNI)
  return()
endif()

set(jvm ${PROJECT_SOURCE_DIR}/jvm/native)
add_library(weir_kafka_jni MODULE root_jni.cc store_jni.cc ${jvm}/java.cc)
target_include_directories(weir_kafka_jni PRIVATE ${jvm})
target_include_directories(weir_kafka_jni SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_INCLUDE_DIR}/linux)
target_link_libraries(weir_kafka_jni PRIVATE weir_kafka_stores weir_internal)
target_link_options(weir_kafka_jni PRIVATE
  LINKER:--as-needed,--gc-sections,--no-undefined,-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(weir_kafka_jni PROPERTIES INSTALL_RPATH "${CMAKE_BUILD_RPATH}")
install(TARGETS weir_kafka_jni DESTINATION weir/kafka/native COMPONENT kafka EXCLUDE_FROM_ALL)
install(CODE [[file(WRITE ${CMAKE_INSTALL_PREFIX}/weir/kafka/native/files "kafka\nlibweir_kafka_jni.so\n")]]
        COMPONENT kafka EXCLUDE_FROM_ALL)
