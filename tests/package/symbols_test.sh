#!/usr/bin/env bash
# Checks that the shared library has a soname, and exports the public API, whole, and nothing else.
# Usage: symbols_test.sh SHARED_LIBRARY STATIC_LIBRARY SONAME
set -euo pipefail
shared=$1 static=$2 soname=$3
headers=("$(dirname "$0")"/../../include/weir/*.h)
export LC_ALL=C

readelf --dynamic "$shared" | grep -F "soname: [$soname]"

# The classes that the headers define, and the functions that they declare outside of classes.
names=$(sed -nE -e 's/^(class|struct) (\[\[nodiscard\]\] )?(\w+)( .*)? \{$/\3/p' \
  -e 's/^[[:alpha:][][^(=]*[ *&](\w+)\(.*/\1/p' "${headers[@]}" | sort -u | paste -sd '|')
public="^(weir::(detail::)?)?($names)(\$|[([]|::)"

# Prints the symbols of the given types, with C++ names spelled out.
symbols() {
  nm --defined-only --demangle "${@:2}" | sed -nE "s/^[0-9a-f]+ $1 //p" | sort -u
}

leaked=$(symbols . --dynamic "$shared" | { grep -vE "$public" || true; })
hidden=$(comm -23 <(symbols T "$static" | grep -E "$public") <(symbols T --dynamic "$shared"))
lacking=$(comm -23 <(tr '|' '\n' <<<"$names" | grep '^weir_') <(symbols T --dynamic "$shared"))

[[ -z $leaked ]] || printf 'Exported, but in no public header:\n%s\n' "$leaked"
[[ -z $hidden ]] || printf 'Public, but not in cmake/exports.map:\n%s\n' "$hidden"
[[ -z $lacking ]] || printf 'In weir.h, but not in the library:\n%s\n' "$lacking"
[[ -z $leaked$hidden$lacking ]]
