# Where GNU libiconv is installed beside the other libraries, its header hides the C library's.
find_library(WEIR_GNU_ICONV iconv)
if(WEIR_GNU_ICONV)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

add_library(weir_input STATIC
  arguments.cc
  byte_source.cc
  change_keys.cc
  column_selection.cc
  columns.cc
  console_dialect.cc
  csv_header.cc
  csv_layout.cc
  csv_parser.cc
  csv_scanner.cc
  csv_writer.cc
  date_text.cc
  debezium.cc
  decoding.cc
  decompression.cc
  encoding.cc
  input_file.cc
  json_fields.cc
  kafka.cc
  layout.cc
  line_parsers.cc
  line_reader.cc
  look_ahead.cc
  parser_chain.cc
  paths.cc
  read_buffer.cc
  row_reader.cc
  text.cc
  time_parser.cc)
target_link_libraries(weir_input
  PUBLIC weir weir_internal
  PRIVATE Iconv::Iconv LibArchive::LibArchive simdjson::simdjson ZLIB::ZLIB)
