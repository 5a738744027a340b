# shellcheck shell=bash
# Builds and runs the stores for Kafka Streams. Sourced by the other scripts.

# shellcheck source=scripts/lib/jvm.sh
source "$(dirname "${BASH_SOURCE[0]}")/jvm.sh"

WEIR_KAFKA_TARGET=$WEIR_ROOT/kafka-streams/target
WEIR_KAFKA_JAR=$WEIR_KAFKA_TARGET/weir-kafka-streams.jar

# Builds the stores' native library, and gathers what the jar must carry.
build_kafka_native() {
  configure_native
  build weir_kafka_jni
  rm -rf "$WEIR_KAFKA_TARGET"/{native,classes/weir/kafka/native,classes/META-INF}
  cmake --install "$WEIR_BUILD_DIR" --component kafka --strip \
    --prefix "$WEIR_KAFKA_TARGET/native" >/dev/null
}

# Builds the jar, the programs under kafka-streams/src/test, and the list of Kafka's jars.
build_programs() {
  build_kafka_native
  maven kafka-streams --quiet -DskipTests package dependency:build-classpath
}

# Runs a class of kafka-streams/src/test with Kafka and the jar. Options for the JVM may come first.
run_program() {
  java -cp "$WEIR_KAFKA_JAR:$WEIR_KAFKA_TARGET/test-classes:$(<"$WEIR_KAFKA_TARGET/classpath.txt")" \
    -XX:+UseSerialGC "$@"
}

# Needs build_programs.
run_demo() {
  run_program -Xmx1g -XX:TieredStopAtLevel=1 -Dlog.level=error weir.kafka.cluster.Demo
}
