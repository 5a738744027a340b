# Copies the shared libraries that ${library} needs, except the C library's, under the names by
# which it asks for them. `files` lists them all for the class that unpacks them.
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()
file(GET_RUNTIME_DEPENDENCIES MODULES ${library} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")

set(names libweir_jni.so)
foreach(path IN LISTS needed)
  get_filename_component(name ${path} NAME)
  execute_process(COMMAND ${strip} -o ${CMAKE_INSTALL_PREFIX}/${name} ${path}
                  COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND names ${name})
endforeach()
list(JOIN names "\n" lines)
file(WRITE ${CMAKE_INSTALL_PREFIX}/files "${lines}\n")
