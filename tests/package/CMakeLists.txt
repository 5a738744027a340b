# The project that fetches Weir gets this build's compilers and flags, so that a cache can serve it.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
foreach(setting CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
                CMAKE_CXX_FLAGS CMAKE_CXX_FLAGS_${config} CMAKE_EXE_LINKER_FLAGS CMAKE_BUILD_RPATH
                CMAKE_PREFIX_PATH WEIR_WERROR)
  string(APPEND settings "set(${setting} [[${${setting}}]] CACHE STRING \"\")\n")
endforeach()
string(APPEND settings "set(CMAKE_C_FLAGS [[${CMAKE_C_FLAGS}]] CACHE STRING \"\")\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/settings.cmake "${settings}")

set(environment CMAKE_GENERATOR=${CMAKE_GENERATOR} CXX=${CMAKE_CXX_COMPILER})
if(WEIR_INSTALL AND TARGET enrichment)
  foreach(way Installed PkgConfig FetchContent)
    add_test(NAME Package.${way}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${way} ${PROJECT_BINARY_DIR})
    set_tests_properties(Package.${way} PROPERTIES
      LABELS package TIMEOUT 1800 RESOURCE_LOCK package ENVIRONMENT "${environment}")
  endforeach()
endif()

if(WEIR_INSTALL AND TARGET weir-tool AND weir_conda)
  add_test(NAME Package.ToolRunsElsewhere
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tool_test.sh ${PROJECT_BINARY_DIR} ${weir_conda})
  set_tests_properties(Package.ToolRunsElsewhere PROPERTIES
    LABELS package TIMEOUT 600 RESOURCE_LOCK package SKIP_RETURN_CODE 77)
endif()

if(WEIR_INSTALL)
  add_test(NAME Package.Symbols
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols_test.sh $<TARGET_FILE:weir_shared>
                   $<TARGET_FILE:weir> libweir.so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  set_tests_properties(Package.Symbols PROPERTIES LABELS package)
endif()

add_test(NAME Docs.DependenciesPointOneWay COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh)
set_tests_properties(Docs.DependenciesPointOneWay PROPERTIES LABELS docs)

add_test(NAME Docs.SnippetsCompile COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/snippets_test.sh)
set_tests_properties(Docs.SnippetsCompile PROPERTIES LABELS docs ENVIRONMENT "${environment}")
