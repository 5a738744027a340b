# shellcheck shell=bash
# Builds and runs the Flink backend. Sourced by the other scripts.

# shellcheck source=scripts/lib/jvm.sh
source "$(dirname "${BASH_SOURCE[0]}")/jvm.sh"

WEIR_FLINK_TARGET=$WEIR_ROOT/flink/target

# Builds the jar, the programs under flink/src/test, and the list of Flink's jars.
build_programs() {
  build_native
  maven flink --quiet -DskipTests package dependency:build-classpath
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
