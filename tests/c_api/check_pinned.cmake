# Fails if weir.h has a function or constant that c_api_test.cc does not use.
cmake_minimum_required(VERSION 3.22)

file(READ ${CMAKE_CURRENT_LIST_DIR}/../../include/weir/weir.h header)
file(READ ${CMAKE_CURRENT_LIST_DIR}/c_api_test.cc test)
string(REGEX MATCHALL "weir_[a-z0-9_]+\\(|WEIR_[A-Z0-9_]+" names "${header}")
list(REMOVE_ITEM names WEIR_WEIR_H)
foreach(name IN LISTS names)
  string(FIND "${test}" "${name}" position)
  if(position EQUAL -1)
    message(SEND_ERROR "no test uses ${name}")
  endif()
endforeach()
