# shellcheck shell=bash
# Builds and runs the Flink backend. Sourced by the other scripts.

# shellcheck source=scripts/lib/jvm.sh
source "$(dirname "${BASH_SOURCE[0]}")/jvm.sh"

WEIR_FLINK_TARGET=$WEIR_ROOT/flink/target

# The line of Flink that is compiled for and run. Maven keeps each in a folder of its own.
WEIR_NEWEST_FLINK=2.3
line=$WEIR_NEWEST_FLINK

# Runs Maven on the Flink module, for $line.
maven_for_line() {
  if [[ $line == "$WEIR_NEWEST_FLINK" ]]; then
    maven flink "$@"
  else
    maven flink "-Dflink.line=$line" "$@"
  fi
}

jar_of_line() {
  if [[ $line == 1.20 ]]; then
    printf '%s\n' "$WEIR_FLINK_TARGET/weir-flink-1.20.jar"
  else
    printf '%s\n' "$WEIR_FLINK_TARGET/weir-flink.jar"
  fi
}

# Compiles the classes that weir-flink.jar has a second time, for Flink 2.0.
gather_classes_for_2_0() {
  local class folder=$WEIR_FLINK_TARGET/$WEIR_NEWEST_FLINK/more/weir/flink/for20
  line=2.0 maven_for_line --quiet compile
  mkdir -p "$folder"
  for class in "$WEIR_FLINK_TARGET"/2.0/classes/weir/flink/{KeyedBackendBase,Controller}*.class; do
    cp "$class" "$folder/$(basename "$class" .class).bytecode"
  done
}

# Builds the jar for $line, the programs under flink/src/test, and the list of Flink's jars.
build_programs() {
  build_native
  [[ $line == 1.20 ]] || gather_classes_for_2_0
  maven_for_line --quiet -DskipTests package dependency:build-classpath
}

# Installs Flink's S3 file system as a plugin, as a cluster has it.
use_s3_plugin() {
  local version
  version=$(sed -n 's:.*<flink.version>\(.*\)</flink.version>.*:\1:p;T;q' "$WEIR_ROOT/flink/pom.xml")
  export FLINK_PLUGINS_DIR=$WEIR_FLINK_TARGET/plugins AWS_EC2_METADATA_DISABLED=true
  export AWS_JAVA_V1_DISABLE_DEPRECATION_ANNOUNCEMENT=true
  use_java
  maven . --quiet dependency:copy "-Dartifact=org.apache.flink:flink-s3-fs-hadoop:$version" \
    "-DoutputDirectory=$FLINK_PLUGINS_DIR/s3"
}

# Runs a class of flink/src/test with Flink and the jar. Options for the JVM may come first.
run_program() {
  local built=$WEIR_FLINK_TARGET/$line
  java -cp "$(jar_of_line):$built/test-classes:$(<"$built/classpath.txt")" \
    -XX:TieredStopAtLevel=1 -XX:+UseSerialGC "$@"
}

run_cluster_demo() {
  local work
  work=$(mktemp -d -t weir-flink-XXXXXX)
  run_program weir.flink.jobs.ClusterDemo "$work" || die "the demo failed; the logs are in $work"
  rm -rf "$work"
}
