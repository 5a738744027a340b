# Puts the shared libraries that ${library} needs beside its installed copy in ${folder}. `files`
# has a line that tells this build from others, and then lists them all for the class that unpacks
# them.

# Libraries that a process has loaded would take the place of these, by their names or by those of
# their symbols. So both get names that nothing else has.
function(make_private main)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE paths)
  dynamic_symbols(symbols --defined-only ${paths})
  list(FILTER symbols EXCLUDE REGEX ":$")
  list(TRANSFORM symbols REPLACE "^([^@]+).*" "\\1 weir_\\1\n")
  list(REMOVE_DUPLICATES symbols)
  file(WRITE ${folder}/symbols ${symbols})
  set(replacements "")
  foreach(name IN LISTS ARGN)
    list(APPEND replacements --replace-needed ${name} weir-${name})
    execute_process(COMMAND ${patchelf} --set-soname weir-${name} ${folder}/${name}
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  foreach(change "${replacements}" "--rename-dynamic-symbols;${folder}/symbols")
    execute_process(COMMAND ${patchelf} ${change} ${folder}/${main} ${paths}
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  foreach(name IN LISTS ARGN)
    file(RENAME ${folder}/${name} ${folder}/weir-${name})
  endforeach()
  file(REMOVE ${folder}/symbols)
endfunction()

cmake_path(GET library FILENAME main)
take_along(names ${library} ${folder} ${CMAKE_INSTALL_PREFIX}/META-INF/licenses)
if(names AND patchelf)
  make_private(${main} ${names})
  list(TRANSFORM names PREPEND weir-)
endif()
file(SHA256 ${library} build)
string(JOIN "\n" text ${build} ${main} ${names})
file(WRITE ${folder}/files "${text}\n")
