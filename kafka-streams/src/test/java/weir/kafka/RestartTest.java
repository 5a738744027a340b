package weir.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.TaskCorruptedException;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a store has when it is opened again. The package "cluster" has the cases with a broker. */
class RestartTest {
  private static final Bytes KEY = Bytes.wrap(new byte[] {1});

  @TempDir
  Path folder;
  private final KeyValueStore<Bytes, byte[]> store =
      WeirStores.persistentKeyValueStore("store").get();

  @AfterEach
  void close() {
    store.close();
  }

  private void put(int value) {
    store.put(KEY, new byte[] {(byte) value});
  }

  private Long offset() {
    return store.committedOffset(Host.changelogOf(store));
  }

  private void reopen(Host host) {
    store.close();
    host.open(store);
  }

  private void reopenWithoutChangelog(Object... settings) {
    store.close();
    store.init(new Host(folder, settings).context, store);
  }

  @Test
  void entriesOffsetAndPositionAreOfOneCommit() {
    Host host = new Host(folder, WeirConfig.SNAPSHOT_INTERVAL_MS, 0);
    host.open(store);
    for (int offset = 1; offset <= 3; ++offset) {
      host.context.setRecordContext(
          new ProcessorRecordContext(0, 10 * offset, 4, "in.put", new RecordHeaders()));
      put(offset);
      if (offset < 3) {
        Host.commit(store, offset);
      }
    }
    reopen(new Host(folder));
    assertThat(store.get(KEY)).containsExactly(2);
    assertThat(offset()).isEqualTo(2);
    assertThat(store.getPosition())
        .isEqualTo(Position.emptyPosition().withComponent("in.put", 4, 20));
  }

  @Test
  void storeThatStreamsCallsCorruptStartsEmpty() {
    new Host(folder).open(store);
    put(1);
    Host.commit(store, 1);
    reopen(new Host(folder));
    store.commit(Map.of());
    reopen(new Host(folder));
    assertThat(store.get(KEY)).isNull();
    assertThat(offset()).isNull();
  }

  @Test
  void offsetOfAFormerStoresCheckpointIsNotTaken() throws IOException {
    Files.createFile(folder.resolve(".checkpoint"));
    new Host(folder).open(store);
    Host.commit(store, 1000);
    assertThat(offset()).isNull();
  }

  @Test
  void snapshotOfAnotherFormatIsRefused() {
    new Host(folder).open(store);
    put(1);
    Host.commit(store, 1);
    store.close();
    KeyValueStore<Bytes, byte[]> timestamped =
        new Host(folder).open(WeirStores.persistentTimestampedKeyValueStore("store").get());
    assertThat(timestamped.committedOffset(Host.changelogOf(store))).isNull();
    assertThat(timestamped.get(KEY)).isNull();
    timestamped.close();
  }

  @Test
  void localSnapshotTakesNoSecondCopyOfTheFiles() throws IOException {
    new Host(folder).open(store);
    put(1);
    Host.commit(store, 1);
    reopen(new Host(folder));
    try (Stream<Path> files = Files.list(folder.resolve("weir/store/snapshots/data"))) {
      assertThat(files).isNotEmpty()
          .allSatisfy(file -> assertThat(Files.getAttribute(file, "unix:nlink")).isEqualTo(2));
    }
  }

  @Test
  void withoutAChangelogNoWriteIsLost() {
    reopenWithoutChangelog();
    put(1);
    reopenWithoutChangelog();
    assertThat(store.get(KEY)).containsExactly(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withoutAChangelogItDoesNotTakeThePlaceOfRocksDb(boolean wasHereBefore) {
    if (wasHereBefore) {
      reopenWithoutChangelog();
      put(2);
      store.close();
    }
    KeyValueStore<Bytes, byte[]> rocks = Stores.persistentKeyValueStore("store").get();
    rocks.init(new Host(folder).context, rocks);
    rocks.put(KEY, new byte[] {1});
    rocks.close();
    assertThatThrownBy(this::reopenWithoutChangelog).hasMessageContaining("no changelog")
        .hasMessageContaining(folder.resolve("rocksdb/store").toString());
    rocks = Stores.persistentKeyValueStore("store").get();
    rocks.init(new Host(folder).context, rocks);
    assertThat(rocks.get(KEY)).containsExactly(1);
    rocks.close();
  }

  @Test
  void snapshotThatCouldNotBeCheckedDoesNotPassAsOneOfANewTopic() {
    FakeChangelog changelog = new FakeChangelog();
    Object[] settings = {Setting.CHANGELOG, changelog, WeirConfig.SNAPSHOT_INTERVAL_MS, 0};
    new Host(folder, settings).open(store);
    put(1);
    Host.commit(store, 1);
    store.close();

    changelog.id = null;
    reopen(new Host(folder, settings));
    put(2);
    changelog.id = "another";
    Host.commit(store, 2);
    assertThatThrownBy(() -> put(3)).isInstanceOf(TaskCorruptedException.class);
    reopen(new Host(folder, settings));
    assertThat(store.get(KEY)).isNull();
  }

  /** The changelog's deletions after offset 1 are older than it keeps them. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void standbySavesASnapshotAsOldAsWhatItLacks(boolean catchesUp) throws InterruptedException {
    FakeChangelog changelog = new FakeChangelog();
    changelog.end = 3;
    Object[] settings = {Setting.CHANGELOG, changelog, WeirConfig.SNAPSHOT_INTERVAL_MS, 0};
    Host standby = new Host(folder, settings);
    standby.context.transitionToStandby(null);
    standby.open(store);
    long opened = System.currentTimeMillis();
    Thread.sleep(2_000);
    for (long offset = 1; offset <= (catchesUp ? 2 : 1); ++offset, ++changelog.end) {
      standby.context.restore(store.name(), List.of(KeyValue.pair(KEY.get(), new byte[] {1})));
      Host.commit(store, offset);
    }
    store.close();

    changelog.keepsDeletionsMs = System.currentTimeMillis() - opened - 1;
    reopen(new Host(folder, settings));
    assertThat(store.get(KEY) != null).isEqualTo(catchesUp);
  }

  @Test
  void withoutAChangelogExactlyOnceKeepsTheLastCommit() {
    Object[] settings = {StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2,
        StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG, true};
    reopenWithoutChangelog(settings);
    for (int value = 1; value <= 20; ++value) {
      store.commit(Map.of());
      put(value);
    }
    reopenWithoutChangelog(settings);
    assertThat(store.get(KEY)).containsExactly(19);
  }

  @Test
  void withoutAChangelogAnotherFormatIsAnErrorAndNothingIsLost() {
    reopenWithoutChangelog();
    put(1);
    store.close();
    StateStore other = WeirStores.persistentTimestampedKeyValueStore("store").get();
    assertThatThrownBy(() -> other.init(new Host(folder).context, other))
        .hasMessageContaining("format=plain").hasMessageContaining("no changelog");
    reopenWithoutChangelog();
    assertThat(store.get(KEY)).containsExactly(1);
  }
}
