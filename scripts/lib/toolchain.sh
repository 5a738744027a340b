# shellcheck shell=bash
# Finds or installs the toolchain, and builds with it. Sourced by the other scripts.
#
#   WEIR_TOOLCHAIN   conda or system; the default is conda where a conda client is on the PATH
#   WEIR_BUILD_DIR   where to build; the default is build/
#   WEIR_CMAKE_ARGS  further arguments for CMake

WEIR_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WEIR_BUILD_DIR=${WEIR_BUILD_DIR:-$WEIR_ROOT/build}
WEIR_CACHE_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/weir

WEIR_DEBIAN_PACKAGES=(
  g++ cmake ninja-build ccache pkg-config librocksdb-dev liblz4-dev libxxhash-dev libabsl-dev
  libfmt-dev libre2-dev libcurl4-openssl-dev libssl-dev libpugixml-dev libsnappy-dev zlib1g-dev
  libarchive-dev libsimdjson-dev libcli11-dev libgtest-dev libgmock-dev libbenchmark-dev
  libavro-dev
)

# Nothing that a script starts asks a metadata service, or reads the user's AWS profiles.
keep_from_the_cloud() {
  unset AWS_PROFILE AWS_WEB_IDENTITY_TOKEN_FILE "${!AWS_CONTAINER_@}"
  export AWS_EC2_METADATA_DISABLED=true
  export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
}
keep_from_the_cloud

say() { printf 'weir: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

# Prints the first conda client on the PATH, or fails.
conda_client() {
  type -P micromamba || type -P mamba || type -P conda
}

# Conda has the packages' licences only in its cache, which users clean.
keep_licences() {
  local record package
  for record in "$1"/conda-meta/*.json; do
    package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")
    [[ -d $package/info/licenses ]] || continue
    mkdir -p "$1/licences"
    cp -r "$package/info/licenses" "$1/licences/$(basename "${record%-*-*}")"
  done
}

# Prints the prefix of the environment that the file describes, and creates it on first use.
conda_environment() {
  local file=$1 client prefix
  prefix=$WEIR_CACHE_DIR/env-$(sha256sum <"$file" | cut -c1-12)
  if [[ ! -e $prefix/.complete ]]; then
    client=$(conda_client) || die "${file#"$WEIR_ROOT"/} needs micromamba, mamba or conda on the PATH"
    say "installing ${file#"$WEIR_ROOT"/} into $prefix"
    rm -rf "$prefix"
    mkdir -p "$WEIR_CACHE_DIR"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$client" env create --quiet --prefix "$prefix" --file "$file" >&2 || return 1
    keep_licences "$prefix"
    touch "$prefix/.complete"
  fi
  printf '%s\n' "$prefix"
}

# Prints a folder that has Avro and Jansson, and none of the old libraries that come with them.
conda_avro() {
  local prefix
  prefix=$(conda_environment "$WEIR_ROOT/tools/inspect/flink/environment.yml") || return 1
  if [[ ! -e $prefix/alone/licences/jansson ]]; then
    mkdir -p "$prefix/alone/licences"
    cp -R "$prefix"/include/avro* "$prefix"/lib/{libjansson.so*,libavro.a} "$prefix/alone"
    cp -R "$prefix/licences/jansson" "$prefix/alone/licences"
  fi
  printf '%s\n' "$prefix/alone"
}

install_debian_packages() {
  local package missing=() as_root=()
  if ! type -P dpkg-query >/dev/null; then
    say "not Debian or Ubuntu: assuming that the equivalents of these are installed: $*"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Puts the toolchain on the PATH and sets WEIR_TOOLCHAIN_ARGS.
use_toolchain() {
  local prefix avro
  if [[ -z ${WEIR_TOOLCHAIN:-} ]]; then
    WEIR_TOOLCHAIN=system
    if [[ $(uname -m) == x86_64 ]] && conda_client >/dev/null; then WEIR_TOOLCHAIN=conda; fi
  fi
  case $WEIR_TOOLCHAIN in
    conda)
      prefix=$(conda_environment "$WEIR_ROOT/environment.yml") || exit 1
      avro=$(conda_avro) || exit 1
      export PATH=$prefix/bin:$PATH CC=$prefix/bin/x86_64-conda-linux-gnu-gcc
      WEIR_TOOLCHAIN_ARGS=(
        "-DCMAKE_CXX_COMPILER=$prefix/bin/x86_64-conda-linux-gnu-g++"
        "-DCMAKE_PREFIX_PATH=$prefix"
        "-DCMAKE_BUILD_RPATH=$prefix/lib"
        "-DCMAKE_INCLUDE_PATH=$avro"
        "-DCMAKE_LIBRARY_PATH=$avro"
      )
      ;;
    system)
      install_debian_packages "${WEIR_DEBIAN_PACKAGES[@]}"
      export CC=gcc
      WEIR_TOOLCHAIN_ARGS=(-DCMAKE_CXX_COMPILER=g++)
      ;;
    *) die "WEIR_TOOLCHAIN is '$WEIR_TOOLCHAIN'; use conda or system" ;;
  esac
  # Lets checkouts in different folders share compiled objects.
  export CCACHE_BASEDIR=$WEIR_ROOT CCACHE_NOHASHDIR=1
}

# Configures the build directory, afresh when the toolchain or the arguments have changed.
configure() {
  local extra arguments stamp=$WEIR_BUILD_DIR/.configured
  read -ra extra <<<"${WEIR_CMAKE_ARGS:-}"
  arguments=(-G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
    "${WEIR_TOOLCHAIN_ARGS[@]}" "${extra[@]}")
  if [[ -e $stamp && $(<"$stamp") == "${arguments[*]}" ]]; then return; fi
  say "configuring $WEIR_BUILD_DIR with the $WEIR_TOOLCHAIN toolchain"
  rm -rf "$WEIR_BUILD_DIR/CMakeCache.txt" "$WEIR_BUILD_DIR/CMakeFiles"
  cmake -S "$WEIR_ROOT" -B "$WEIR_BUILD_DIR" --log-level=WARNING "${arguments[@]}" >&2
  printf '%s\n' "${arguments[*]}" >"$stamp"
}

# Builds the named targets, or all of them.
build() {
  use_toolchain
  configure
  cmake --build "$WEIR_BUILD_DIR" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    --target "${@:-all}" >&2
}
