package weir.kafka.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An instance starts again on its own folder. */
class OwnFolderTest extends WithBroker {
  @ParameterizedTest
  @EnumSource
  void replaysNothingAfterACloseAndTheTailAfterACrash(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    int bulk = 2_000;
    try (Instance first = application.start("kept")) {
      application.process(bulk);
      application.processUntilSaved(first, "snapshots-total");
      Folders.copy(application.storeFolder("kept"), application.storeFolder("crashed"));
      application.process(100);
    }
    assertThat(application.run("kept", 100).replayed()).isZero();

    long tail = application.sent() - bulk;
    assertThat(application.run("crashed", 100).replayed()).isBetween(200L, tail);
    application.assertExactOutput();
    assertThat(application.logged("refuses")).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"AT_LEAST_ONCE", "EXACTLY_ONCE"})
  void aGlobalStoreReplaysOnlyWhatIsNew(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    Path remote = application.keepSnapshotsIn(application.folder.resolve("shared"));
    String prices = application.id + "-prices";
    topics.create(prices, 2, Map.of());
    application.topology = builder -> builder.<String, String>stream(application.input.topic())
        .leftJoin(builder.<String, String>globalTable(prices, Materialized.as(application.store)),
            (key, record) -> key, (record, price) -> String.valueOf(price))
        .to(application.output.topic());
    put(prices, 100, "old");
    assertThat(application.run("machine", 0).replayed()).isEqualTo(100);

    put(prices, 30, "new");
    try (Instance second = application.start("machine")) {
      assertThat(second.replayed()).isEqualTo(30);
      put(prices, 10, null);
      Await.until("the deletions have come", () -> IntStream.range(0, 10)
          .allMatch(key -> second.store().get("key-" + key) == null));
    }
    assertThat(application.run("machine", 100).replayed()).isZero();
    assertThat(application.output()).isEqualTo(IntStream.range(0, 100)
        .mapToObj(key -> KeyValue.pair("key-" + key, key < 10 ? "null" : key < 30 ? "new" : "old"))
        .collect(Collectors.toList()));
    assertThat(remote).doesNotExist();
  }

  private void put(String topic, int keys, String value) {
    for (int key = 0; key < keys; ++key) {
      topics.producer.send(new ProducerRecord<>(topic, "key-" + key, value));
    }
    topics.producer.flush();
  }

  @ParameterizedTest
  @EnumSource(names = {"AT_LEAST_ONCE", "EXACTLY_ONCE"})
  void oneSettingMovesStoresFromRocksDbAndBack(Guarantee guarantee) throws Exception {
    application.use(guarantee);
    String windows = application.id + "-windows";
    application.topology = builder -> {
      application.count(builder);
      builder.stream(application.input.topic()).groupByKey()
          .windowedBy(TimeWindows.ofSizeWithNoGrace(Duration.ofHours(1)))
          .count(Materialized.as(windows));
    };
    Path task = application.taskFolder("machine");
    List<Path> ofRocksDb =
        List.of(task.resolve("rocksdb").resolve(application.store), task.resolve(windows));
    Object weir = application.settings.remove("dsl.store.suppliers.class");
    application.run("machine", 300);
    assertThat(ofRocksDb).allMatch(Files::isDirectory);

    application.settings.put("dsl.store.suppliers.class", weir);
    assertThat(application.run("machine", 300).replayed()).isEqualTo(300);
    assertThat(ofRocksDb).noneMatch(Files::exists);

    application.settings.remove("dsl.store.suppliers.class");
    assertThat(application.run("machine", 300).replayed()).isEqualTo(600);

    application.settings.put("dsl.store.suppliers.class", weir);
    application.run("machine", 300);
    application.assertExactOutput();
  }

  @Test
  void rocksDbFilesStayIfTheChangelogIsAnInputTopic() throws Exception {
    application.keepInputAsTable();
    Object weir = application.settings.remove("dsl.store.suppliers.class");
    application.run("machine", 100);
    application.settings.put("dsl.store.suppliers.class", weir);
    application.run("machine", 100);
    assertThat(application.storeFolder("machine").resolve("snapshots")).isNotEmptyDirectory();
    assertThat(application.taskFolder("machine").resolve("rocksdb").resolve(application.store))
        .isNotEmptyDirectory();
  }
}
