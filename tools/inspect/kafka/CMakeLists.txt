add_library(weir_kafka_formats STATIC serde.cc store.cc)
target_link_libraries(weir_kafka_formats PUBLIC weir_dump_entry
                      PRIVATE weir_kafka_stores simdjson::simdjson)
