# shellcheck shell=bash
# Builds what all engines on the JVM need. Sourced by the other scripts.

# shellcheck source=scripts/lib/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

# Puts a JDK and Maven on the PATH, and sets JAVA_HOME.
use_java() {
  local prefix
  if ! type -P javac >/dev/null || ! type -P mvn >/dev/null; then
    if conda_client >/dev/null; then
      prefix=$(conda_environment "$WEIR_ROOT/jvm/environment.yml") || exit 1
      export PATH=$prefix/bin:$PATH
    else
      install_debian_packages default-jdk-headless maven
    fi
  fi
  JAVA_HOME=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
  export JAVA_HOME
}

# Adds the JNI libraries to the ordinary build directory.
configure_native() {
  local lz4=
  use_java
  use_toolchain
  configure
  if [[ $WEIR_TOOLCHAIN == conda ]]; then
    lz4=$(conda_environment "$WEIR_ROOT/jvm/native/environment.yml")/lib/liblz4.a || exit 1
  else
    say "this jar suits only this distribution; with micromamba on the PATH, it suits any"
  fi
  { grep -qx WEIR_BUILD_JNI:BOOL=ON "$WEIR_BUILD_DIR/CMakeCache.txt" &&
    grep -qxF "WEIR_LZ4_ARCHIVE:FILEPATH=$lz4" "$WEIR_BUILD_DIR/CMakeCache.txt"; } ||
    cmake -S "$WEIR_ROOT" -B "$WEIR_BUILD_DIR" --log-level=WARNING -DWEIR_BUILD_JNI=ON \
      "-DWEIR_LZ4_ARCHIVE:FILEPATH=$lz4" >&2
}

# Builds the library of jvm/, and gathers what the jar must carry.
build_native() {
  local target=$WEIR_ROOT/jvm/target
  configure_native
  build weir_jni
  rm -rf "$target/native" "$target/classes/weir/jvm/native" "$target/classes/META-INF"
  cmake --install "$WEIR_BUILD_DIR" --component jvm --strip --prefix "$target/native" >/dev/null
}

# Tells the tests of a jar's library where their tools are, and with conda, what it must do without.
export_for_library_tests() {
  local cache=$WEIR_BUILD_DIR/CMakeCache.txt old_runtime
  WEIR_READELF=$(sed -n 's/^CMAKE_READELF:FILEPATH=//p' "$cache")
  export WEIR_READELF
  [[ $WEIR_TOOLCHAIN == conda ]] || return 0
  old_runtime=$(conda_environment "$WEIR_ROOT/jvm/src/test/environment.yml") || exit 1
  WEIR_CONDA=$(conda_environment "$WEIR_ROOT/environment.yml")
  export WEIR_CONDA WEIR_OLD_LIBSTDCXX=$old_runtime/lib/libstdc++.so.6
}

# Runs Maven on the named module and those it depends on.
maven() {
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress --file "$WEIR_ROOT/pom.xml" \
    --also-make --projects "$@" >&2
}
