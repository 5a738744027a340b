# shellcheck shell=bash
# Builds and runs the Flink backend. Sourced by the other scripts.

# shellcheck source=scripts/lib/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

WEIR_FLINK_TARGET=$WEIR_ROOT/flink/target

# Puts a JDK and Maven on the PATH, and sets JAVA_HOME.
use_java() {
  local prefix
  if ! type -P javac >/dev/null || ! type -P mvn >/dev/null; then
    if conda_client >/dev/null; then
      prefix=$(conda_environment "$WEIR_ROOT/flink/environment.yml") || exit 1
      export PATH=$prefix/bin:$PATH
    else
      install_debian_packages default-jdk-headless maven
    fi
  fi
  JAVA_HOME=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
  export JAVA_HOME
}

# Builds the JNI library in the ordinary build directory, and gathers what the jar must carry.
build_native() {
  use_java
  use_toolchain
  configure
  grep -qx WEIR_BUILD_JNI:BOOL=ON "$WEIR_BUILD_DIR/CMakeCache.txt" ||
    cmake -S "$WEIR_ROOT" -B "$WEIR_BUILD_DIR" --log-level=WARNING -DWEIR_BUILD_JNI=ON >&2
  build weir_jni
  rm -rf "$WEIR_FLINK_TARGET/native" "$WEIR_FLINK_TARGET/classes/weir/flink/native"
  cmake --install "$WEIR_BUILD_DIR" --component flink --strip \
    --prefix "$WEIR_FLINK_TARGET/native" >/dev/null
}

maven() {
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress --file "$WEIR_ROOT/flink/pom.xml" "$@" >&2
}

# Builds the jar, the programs under flink/src/test, and the list of Flink's jars.
build_programs() {
  build_native
  maven --quiet -DskipTests package dependency:build-classpath
}

# Runs a class of flink/src/test with Flink and the jar. Options for the JVM may come first.
run_program() {
  java -cp "$WEIR_FLINK_TARGET/weir-flink.jar:$WEIR_FLINK_TARGET/test-classes:$(
    <"$WEIR_FLINK_TARGET/classpath.txt")" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC "$@"
}

run_cluster_demo() {
  local work
  work=$(mktemp -d -t weir-flink-XXXXXX)
  run_program weir.flink.jobs.ClusterDemo "$work" || die "the demo failed; the logs are in $work"
  rm -rf "$work"
}
