# Installs the tool for machines that lack this environment: it takes along all but the C library.

if(weir_conda)
  # Conda's shared libarchive is linked with LZO, which is under the GPL. The parts of its archive
  # that the tool uses are not. They must follow their user and precede the shared library.
  set(codecs libarchive.a libzstd.so liblzma.so.5 libbz2.so liblz4.so)
  list(TRANSFORM codecs PREPEND ${weir_runtime_dir}/)
  target_link_libraries(weir-tool PRIVATE $<TARGET_FILE:weir_input> ${codecs})

  # Of what is linked in, or comes from another environment.
  install(DIRECTORY ${weir_conda}/licences/cli11 ${weir_conda}/licences/libarchive
                    ${AVRO_INCLUDE_DIR}/licences/jansson
          DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences OPTIONAL)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/NOTICE TYPE DOC)
endif()

# The old kind of run path also serves the libraries' own needs, and prevails over LD_LIBRARY_PATH.
target_link_options(weir-tool PRIVATE LINKER:--as-needed,--disable-new-dtags)
file(RELATIVE_PATH from_tool ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/weir)
set_target_properties(weir-tool PROPERTIES INSTALL_RPATH $ORIGIN/${from_tool})
install(TARGETS weir-tool)
install(CODE "${weir_take_along}
  cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${CMAKE_INSTALL_LIBDIR}/weir]] OUTPUT_VARIABLE folder)
  cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${CMAKE_INSTALL_DOCDIR}]] OUTPUT_VARIABLE docs)
  take_along(names [[$<TARGET_FILE:weir-tool>]] \$ENV{DESTDIR}\${folder}
             \$ENV{DESTDIR}\${docs}/licences)")
