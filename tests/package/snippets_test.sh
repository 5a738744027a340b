#!/usr/bin/env bash
# Compiles the ```cpp and ```c blocks of README.md and docs/*.md, or of the named pages.
#
# The blocks of one page and language are the body of one function, which returns weir::Status or
# weir_code, so each sees the names of those before it. Types that start in the first column, and
# the whole of a block that has a main(), go before that function. All of Weir's headers are there.
#
# A comment on the line before a block can help:
#   <!-- given: weir::Backend& backend; std::string key; -->   declares what the text takes as given
#   <!-- not compiled -->                                      leaves the block out
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
(($# > 0)) || set -- "$root/README.md" "$root"/docs/*.md

program() {
  local language=$1
  shift
  awk -v language="$language" -f "$root/tests/package/snippets.awk" "$@"
}

flags=(-fsyntax-only -I"$root/include" -Werror -Wno-return-type)
{
  printf '#include <%s>\n' iostream "$root"/include/weir/*.h
  program cpp "$@"
} | "${CXX:-c++}" -x c++ -std=c++20 "${flags[@]}" -
{
  printf '#include <%s>\n' stdio.h string.h weir/weir.h
  program c "$@"
} | "${CXX:-c++}" -x c -std=c99 "${flags[@]}" -
