# Copies the shared libraries that ${library} needs, except the C library's, under the names by
# which it asks for them. `files` has a line that tells this build from others, and then lists them
# all for the class that unpacks them.
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()
file(GET_RUNTIME_DEPENDENCIES MODULES ${library} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")

function(copy_debian_copyright name)
  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(READ /usr/share/doc/${package}/copyright text)
    file(WRITE ${CMAKE_INSTALL_PREFIX}/META-INF/licenses/${package}/copyright "${text}")
  endif()
endfunction()

set(folder ${CMAKE_INSTALL_PREFIX}/weir/jvm/native)
file(SHA256 ${library} build)
set(lines ${build} libweir_jni.so)
foreach(path IN LISTS needed)
  get_filename_component(name ${path} NAME)
  execute_process(COMMAND ${strip} -o ${folder}/${name} ${path} COMMAND_ERROR_IS_FATAL ANY)
  copy_debian_copyright(${name})
  list(APPEND lines ${name})
endforeach()
list(JOIN lines "\n" text)
file(WRITE ${folder}/files "${text}\n")
