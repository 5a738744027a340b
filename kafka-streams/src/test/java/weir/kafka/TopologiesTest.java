package weir.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** With the one setting, each operator puts out what it does on RocksDB, in the same order. */
class TopologiesTest {
  private static final int RECORDS = 700;

  @TempDir
  Path folder;

  static Stream<Arguments> cases() {
    return Stream.of(Topologies.values()).flatMap(topology ->
        Stream.of("default", "headers").map(format -> Arguments.of(topology, format)));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void outputIsThatOfRocksDb(Topologies topology, String format) {
    List<String> rocks = run(topology, format, BuiltInDslStoreSuppliers.ROCKS_DB.getClass());
    List<String> weir = run(topology, format, WeirStoreSuppliers.class);

    assertThat(rocks).hasSizeGreaterThan(100);
    if (topology == Topologies.CLOSED_HOPPING) {
      // Hopping windows that close at one stroke come key by key, as Streams' cache has them.
      Comparator<String> byKey = Comparator.comparing(line -> line.substring(0, line.indexOf('@')));
      rocks.sort(byKey);
      weir.sort(byKey);
    }
    assertThat(weir).isEqualTo(rocks);
  }

  private List<String> run(Topologies topology, String format, Class<?> suppliers) {
    Properties settings = new Properties();
    settings.put(StreamsConfig.DSL_STORE_SUPPLIERS_CLASS_CONFIG, suppliers.getName());
    settings.put(StreamsConfig.DSL_STORE_FORMAT_CONFIG, format);
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, "app");
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "127.0.0.1:1");
    settings.put(StreamsConfig.STATE_DIR_CONFIG, folder.toString());
    try (TopologyTestDriver driver = new TopologyTestDriver(
        topology.build(settings), settings, Instant.EPOCH)) {
      assertThat(driver.metrics().keySet().stream().anyMatch(m -> m.name().startsWith("weir-")))
          .isEqualTo(suppliers == WeirStoreSuppliers.class);
      feed(driver, new Random(topology.ordinal()));
      return driver.createOutputTopic("output", new StringDeserializer(), new StringDeserializer())
          .readRecordsToList().stream()
          .map(record -> record.key() + "=" + record.value() + " at " + record.timestamp() + " "
              + record.headers())
          .collect(Collectors.toList());
    }
  }

  private static void feed(TopologyTestDriver driver, Random random) {
    long now = 1_800_000_000_000L;
    for (int i = 0; i < RECORDS; ++i) {
      now += random.nextInt(60) == 0 ? 30_000 : random.nextInt(800);
      String value = random.nextInt(15) == 0 ? null : "k" + random.nextInt(25) + "/" + i;
      Headers headers = new RecordHeaders().add("number", Natives.utf8(i));
      driver.createInputTopic(random.nextInt(3) == 0 ? "right" : "left", new StringSerializer(),
          new StringSerializer()).pipeInput(new TestRecord<>(
              "k" + random.nextInt(25), value, headers, now - random.nextInt(9000)));
      driver.advanceWallClockTime(Duration.ofMillis(300));
    }
  }
}
