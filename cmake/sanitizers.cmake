# The first finding ends the process.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -DNDEBUG")
add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${WEIR_SANITIZE})

# Abseil's containers would change their layout, and no longer match the installed library.
add_compile_definitions(WEIR_SANITIZED NDEBUG_SANITIZER _GLIBCXX_ASSERTIONS)

if(WEIR_SANITIZE MATCHES undefined)
  # Distributions build RocksDB without the type information that this check needs.
  add_compile_options(-fno-sanitize=vptr)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC's manual advises against these warnings under a sanitizer, which makes them false.
  add_compile_options(-Wno-maybe-uninitialized -Wno-array-bounds -Wno-restrict
                      -Wno-stringop-overflow -Wno-stringop-overread -Wno-tsan)
endif()
