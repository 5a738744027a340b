# Fails if weir.h has a function or constant that the tests of C do not use.
cmake_minimum_required(VERSION 3.22)

file(READ ${CMAKE_CURRENT_LIST_DIR}/../../include/weir/weir.h header)
file(READ ${CMAKE_CURRENT_LIST_DIR}/c_api_test.cc test)
file(READ ${CMAKE_CURRENT_LIST_DIR}/from_c_test.c test_in_c)
string(REGEX MATCHALL "weir_[a-z0-9_]+\\(|WEIR_[A-Z0-9_]+" names "${header}")
list(REMOVE_ITEM names WEIR_WEIR_H)
foreach(name IN LISTS names)
  string(REPLACE "(" "" name ${name})
  if(NOT "${test}${test_in_c}" MATCHES "${name}[^A-Za-z0-9_]")
    message(SEND_ERROR "no test uses ${name}")
  endif()
endforeach()
