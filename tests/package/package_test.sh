#!/usr/bin/env bash
# Builds and runs the examples in a project outside the checkout, in one of the ways that users do.
# Usage: package_test.sh Installed|PkgConfig|FetchContent BUILD_DIRECTORY
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
way=$1 build=$2
settings=$build/tests/package/settings.cmake
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir project
cp "$root"/tests/package/consumer/CMakeLists.txt "$root"/examples/{enrichment.cc,keyed_job.c} project

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# The system's own compilers, as users have them, whichever built Weir.
unset LD_LIBRARY_PATH
cc=$(type -P cc || cached CMAKE_C_COMPILER)
cxx=$(type -P c++ || cached CMAKE_CXX_COMPILER)

run_keyed_job() { "$1/keyed_job" "$work/files" "$work/snapshots" | grep 'at 100: to 3'; }

# Runs the examples in the named folder.
run_examples() {
  TMPDIR=$work "$1/enrichment"
  run_keyed_job "$1"
}

from_tarball() {
  cpack --config "$build/CPackConfig.cmake" -B tarball
  mkdir prefix
  tar -xzf tarball/weir-*.tar.gz -C prefix --strip-components=1
  test -f prefix/share/doc/weir/LICENSE
  prefix/bin/weir --version
  local options=(-S project -Dweir_ROOT="$work/prefix" -DCMAKE_C_COMPILER="$cc")
  cmake "${options[@]}" -B out -DCMAKE_CXX_COMPILER="$cxx"
  cmake --build out
  run_examples out

  cmake "${options[@]}" -B c -DONLY_C=ON
  cmake --build c
  run_keyed_job c

  if cmake "${options[@]}" -B broken -DCMAKE_DISABLE_FIND_PACKAGE_pugixml=ON >log 2>&1; then
    echo "a missing dependency went unnoticed" >&2
    return 1
  fi
  grep 'Weir needs pugixml' log
}

# Links the examples with the flags of the named package, and no others.
link_and_run() {
  local flags
  read -ra flags <<<"$(pkg-config --cflags --libs "$1")"
  mkdir "$1"
  "$cxx" enrichment.o -o "$1/enrichment" "${flags[@]}"
  "$cc" project/keyed_job.c -o "$1/keyed_job" "${flags[@]}"
  run_examples "$1"
}

with_pkg_config() {
  local prefix
  cmake --install "$build" --prefix installed >/dev/null
  mv installed moved
  PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name weir.pc)")
  export PKG_CONFIG_PATH
  "$cxx" -std=c++20 -c project/enrichment.cc -I"$(pkg-config --variable=includedir weir)"
  link_and_run weir

  prefix=$(cached CMAKE_PREFIX_PATH)
  PKG_CONFIG_PATH+=${prefix:+:$prefix/lib/pkgconfig}
  find moved -name 'libweir.so*' -delete
  link_and_run weir-static
}

with_fetch_content() {
  # The repository holds the files as they are now, committed or not.
  git init --quiet --bare --initial-branch=main weir.git
  git --git-dir=weir.git --work-tree="$root" add --all
  git --git-dir=weir.git --work-tree="$root" -c user.name=test -c user.email=test@invalid \
    commit --quiet --no-verify --no-gpg-sign --message=test

  local options=(-S project -C "$settings" -DWEIR_URL="file://$work/weir.git"
    -DWEIR_CHECKOUT="$work/weir" "-DCMAKE_DISABLE_FIND_PACKAGE_"{GTest,benchmark,CLI11}"=ON")
  cmake "${options[@]}" -B fetched
  # Built in weir/build, the sources have the same relative paths as here, so ccache knows them.
  cmake "${options[@]}" -B weir/build -DFETCHCONTENT_SOURCE_DIR_WEIR="$work/weir"
  CCACHE_BASEDIR=$work/weir cmake --build weir/build
  run_examples weir/build
  test -z "$(find weir/build/_deps -type f -executable)"
}

case $way in
  Installed) from_tarball ;;
  PkgConfig) with_pkg_config ;;
  FetchContent) with_fetch_content ;;
  *) echo "no way '$way'" >&2 && exit 2 ;;
esac
