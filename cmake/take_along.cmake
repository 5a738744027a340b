# Copies the shared libraries that a binary needs, for machines that lack them. It runs on
# installing, from the code in `weir_take_along`.

cmake_policy(VERSION 3.22)
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

# Sets `out` to the dynamic symbols of the files that nm lists with the option, as name@version.
function(dynamic_symbols out option)
  execute_process(COMMAND ${nm} --dynamic ${option} --format=just-symbols ${ARGN}
                  OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" symbols "${text}")
  set(${out} ${symbols} PARENT_SCOPE)
endfunction()

# Writes a library from the C in `source`. Libcurl's other imports that match return `result`.
function(write_stand_in path pattern result source)
  dynamic_symbols(symbols --undefined-only ${conda}/lib/libcurl.so)
  list(FILTER symbols INCLUDE REGEX "${pattern}")
  set(options "")
  foreach(symbol IN LISTS symbols)
    string(REGEX MATCH "^([^@]+)@?(.*)" symbol ${symbol})
    string(FIND "${source}" " ${CMAKE_MATCH_1}(" place)
    if(place EQUAL -1)
      string(APPEND source "long ${CMAKE_MATCH_1}(void) { return ${result}; }\n")
    endif()
    if(CMAKE_MATCH_2)
      file(WRITE ${path}.map "${CMAKE_MATCH_2} { global: *; };")
      set(options -Wl,--version-script=${path}.map)
    endif()
  endforeach()
  file(WRITE ${path}.c "${source}")
  cmake_path(GET path FILENAME name)
  execute_process(COMMAND ${compiler} -shared -fPIC -nostdlib -s -Wl,-soname,${name} ${options}
                          -o ${path} -x c ${path}.c COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE ${path}.c ${path}.map)
endfunction()

# Conda writes its folder into libraries, as the place of certificates, openssl.cnf and modules. On
# another machine, that folder is missing or belongs to someone else.
function(forget_conda)
  string(LENGTH "${conda}" length)
  string(REPEAT / ${length} padding)
  string(SUBSTRING "/nonexistent${padding}" 0 ${length} nowhere)
  string(REGEX REPLACE "[][\\.*^$|]" "\\\\\\0" pattern "${conda}")
  execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C
                          sed -i "s|${pattern}|${nowhere}|g" ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(copy_licence library licences)
  cmake_path(GET library FILENAME name)
  if(conda AND name MATCHES "^lib(stdc\\+\\+|gcc_s)\\.")
    # Their packages have only the exception to the GPL, and the linker's has the rest.
    file(COPY ${conda}/share/licenses/libstdc++/ ${conda}/licences/ld_impl_linux-64/COPYING3
         DESTINATION ${licences}/libstdc++)
  elseif(conda)
    file(GLOB records ${conda}/conda-meta/*.json)
    execute_process(COMMAND grep -lF "\"lib/${name}\"" ${records} OUTPUT_VARIABLE record)
    string(REGEX REPLACE ".*/(.+)-[^-]+-[^-]+$" "\\1" package "${record}")
    if(package AND EXISTS ${conda}/licences/${package})
      file(COPY ${conda}/licences/${package} DESTINATION ${licences})
    endif()
  else()
    execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(READ /usr/share/doc/${package}/copyright text)
      file(WRITE ${licences}/${package}/copyright "${text}")
    endif()
  endif()
endfunction()

# Copies all but the C library into `folder`, under the names by which the binary asks for them, and
# sets `out` to those names.
function(take_along out binary folder licences)
  if(conda)
    set(unused "^lib(psl|gssapi_krb5)\\.so")
  endif()
  file(GET_RUNTIME_DEPENDENCIES MODULES ${binary} RESOLVED_DEPENDENCIES_VAR needed
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so" ${unused})
  file(MAKE_DIRECTORY ${folder})
  set(names "")
  foreach(path IN LISTS needed)
    cmake_path(GET path FILENAME name)
    execute_process(COMMAND ${strip} -o ${folder}/${name} ${path} COMMAND_ERROR_IS_FATAL ANY)
    copy_licence(${path} ${licences})
    list(APPEND names ${name})
  endforeach()
  if(conda AND libcurl.so.4 IN_LIST names)
    # Weir has no use for cookies or Kerberos, which would bring 35 MB of ICU and code under the
    # LGPL. libcurl is told that there is no list of public suffixes, and GSS_S_UNAVAILABLE.
    write_stand_in(${folder}/libpsl.so.5 "^psl_" 0 "")
    write_stand_in(${folder}/libgssapi_krb5.so.2 "^(gss|GSS)_" "16 << 16" [[
      /* libcurl asks again until this succeeds. */
      struct text { unsigned long size; const char* bytes; };
      int gss_display_status(void* minor, int code, int kind, void* mechanism, int* more,
                             struct text* text) {
        static const char reason[] = "this build has no Kerberos";
        *text = (struct text){sizeof reason - 1, reason};
        *more = 0;
        return 0;
      }
    ]])
    list(APPEND names libpsl.so.5 libgssapi_krb5.so.2)
  endif()
  if(conda AND names)
    list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE copies)
    forget_conda(${copies})
  endif()
  set(${out} ${names} PARENT_SCOPE)
endfunction()
