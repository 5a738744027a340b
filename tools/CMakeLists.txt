add_subdirectory(baseline)
add_subdirectory(input)
add_subdirectory(common)

# Each folder of commands adds its sources to this target, and main.cc lists the commands.
add_executable(weir-tool main.cc)
set_target_properties(weir-tool PROPERTIES OUTPUT_NAME weir)
target_link_libraries(weir-tool PRIVATE weir_baseline weir_tool_common)
add_subdirectory(demo)
add_subdirectory(inspect)
add_subdirectory(job)
add_subdirectory(replay)
