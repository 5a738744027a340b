find_package(CLI11 REQUIRED)

add_library(weir_tool_common STATIC
  command_line.cc
  console.cc
  flags.cc
  json_writer.cc
  progress_bar.cc
  text_table.cc
  units.cc)
target_link_libraries(weir_tool_common PUBLIC weir_input Threads::Threads PRIVATE CLI11::CLI11)
# It is optimised though it runs once, as its copies of inline functions serve the whole tool.
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
