package weir.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.query.KeyQuery;
import org.apache.kafka.streams.query.PositionBound;
import org.apache.kafka.streams.query.QueryConfig;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreSupplier;
import org.apache.kafka.streams.state.WindowStore;
import org.apache.kafka.streams.state.internals.WindowKeySchema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an open store does beyond Kafka's suites. */
class StoreTest {
  private static final long MINUTE = 60_000;

  @TempDir
  Path folder;
  private final List<StateStore> opened = new ArrayList<>();

  @AfterEach
  void closeAll() {
    opened.forEach(StateStore::close);
  }

  private <S extends StateStore> S open(Host host, StoreSupplier<S> supplier) {
    S store = host.open(supplier.get());
    opened.add(store);
    return store;
  }

  private KeyValueStore<Bytes, byte[]> keyValues(Host host) {
    return open(host, WeirStores.persistentKeyValueStore("store" + opened.size()));
  }

  private static Bytes key(int number) {
    return Bytes.wrap(ByteBuffer.allocate(Integer.BYTES).putInt(number).array());
  }

  private static byte[] noise(int seed, int size) {
    byte[] bytes = new byte[size];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  @Test
  void valuesOfAnySizeComeBackBetweenSmallOnes() {
    KeyValueStore<Bytes, byte[]> store = keyValues(new Host(folder, WeirConfig.MEMORY, "1m"));
    int[] sizes = {0, (16 << 10) - 4, 16 << 10, (16 << 10) + 1, 5 << 20, 1, 300 << 10};
    for (int size : sizes) {
      store.put(key(size), noise(size, size));
    }
    for (int round = 0; round < 3; ++round) {
      for (int size : sizes) {
        assertThat(store.get(key(size))).isEqualTo(noise(size, size));
        IntStream.range(0, 300).forEach(i -> assertThat(store.get(key(1))).hasSize(1));
      }
      assertThat(Utils.toList(store.all())).map(entry -> entry.value.length)
          .containsExactly(IntStream.of(sizes).sorted().boxed().toArray(Integer[]::new));
    }
  }

  @Test
  void valueBeyondTheLimitIsRefusedAndTheStoreGoesOn() {
    KeyValueStore<Bytes, byte[]> store = keyValues(new Host(folder));
    store.put(key(1), noise(1, 10));
    assertThatThrownBy(() -> store.put(key(1), new byte[(256 << 20) + 1]))
        .isInstanceOf(ProcessorStateException.class).hasMessageContaining("268435456");
    assertThat(store.get(key(1))).isEqualTo(noise(1, 10));
  }

  @Test
  void writeThatChangesNothingIsDropped() {
    Host host = new Host(folder);
    KeyValueStore<Bytes, byte[]> store = keyValues(host);
    IntStream.range(0, 10).forEach(i -> store.put(key(1), noise(i / 5, 10)));
    assertThat(host.metric("weir-unchanged-writes-total")).isEqualTo(8);
  }

  @Test
  void countOfALargeStoreIsCloseAndOutlastsARestart() {
    KeyValueStore<Bytes, byte[]> store = keyValues(new Host(folder, WeirConfig.MEMORY, "1m"));
    IntStream.range(0, 300_000).forEach(i -> store.put(key(i % 150_000), key(i).get()));
    IntStream.range(100_000, 200_000).forEach(i -> store.put(key(i), null));
    long count = store.approximateNumEntries();
    assertThat(count).isBetween(92_000L, 108_000L);

    Host.commit(store, 1);
    store.close();
    assertThat(new Host(folder).open(store).approximateNumEntries()).isEqualTo(count);
  }

  @Test
  void processorThatWritesAheadOfItsIteratorGetsToTheEnd() {
    KeyValueStore<Bytes, byte[]> store = keyValues(new Host(folder));
    IntStream.range(0, 500).forEach(i -> store.put(key(i), key(i + 500).get()));
    store.all().forEachRemaining(entry -> store.put(Bytes.wrap(entry.value), entry.value));
    assertThat(store.approximateNumEntries()).isEqualTo(1000);
  }

  @Test
  void iteratorWithTooMuchChangedAheadOfItGoesOnWithTheLatestValues() {
    KeyValueStore<Bytes, byte[]> store = keyValues(new Host(folder));
    IntStream.range(0, 400).forEach(i -> store.put(key(i), new byte[100 << 10]));
    KeyValueIterator<Bytes, byte[]> slow = store.all();
    IntStream.range(0, 400).forEach(i -> store.put(key(i), new byte[1]));
    assertThat(Utils.toList(slow)).hasSize(400).allMatch(entry -> entry.value.length == 1);
  }

  @Test
  void iteratorDoesNotGoOnInAStoreThatWasOpenedAgain() {
    KeyValueStore<Bytes, byte[]> store = keyValues(new Host(folder));
    KeyValueIterator<Bytes, byte[]> former = store.all();
    store.close();
    new Host(folder).open(store).put(key(1), key(1).get());
    assertThatThrownBy(former::hasNext).isInstanceOf(InvalidStateStoreException.class);
  }

  private WindowStore<Bytes, byte[]> windows(Host host, boolean retainsDuplicates) {
    return open(host, WeirStores.persistentWindowStore(
        "windows", Duration.ofMinutes(2), Duration.ofMinutes(1), retainsDuplicates));
  }

  @Test
  void processorThatAddsDuplicatesAheadOfItsIteratorGetsToTheEnd() {
    WindowStore<Bytes, byte[]> store = windows(new Host(folder), true);
    IntStream.range(0, 100).forEach(i -> store.put(key(1), key(i).get(), 5));
    store.fetch(key(1), 5, 5).forEachRemaining(entry -> store.put(key(1), entry.value, 5));
    assertThat(Utils.toList(store.fetch(key(1), 5, 5))).hasSize(200);
  }

  @Test
  void processorThatRollsUpWindowsSeesAllThatItsWritesLetExpire() {
    WindowStore<Bytes, byte[]> store = windows(new Host(folder), false);
    IntStream.range(0, 500).forEach(i -> store.put(key(i), key(i).get(), MINUTE));
    store.all().forEachRemaining(entry -> store.put(entry.key.key(), entry.value, 3 * MINUTE + 9));
    assertThat(Utils.toList(store.all())).hasSize(500)
        .allMatch(entry -> entry.key.window().start() == 3 * MINUTE + 9);
  }

  /** The owner keeps the sum of all values at zero, so a scan that mixes two moments shows. */
  @Test
  void otherThreadsSeeOneMomentWhileTheOwnerWritesAndCloses() throws Exception {
    KeyValueStore<Bytes, byte[]> store = keyValues(new Host(folder, WeirConfig.MEMORY, "1m"));
    int[] values = new int[3000];
    IntStream.range(0, values.length).forEach(i -> store.put(key(i), key(0).get()));
    AtomicInteger scans = new AtomicInteger();
    CompletableFuture<Void> reader = CompletableFuture.runAsync(() -> {
      for (;; scans.incrementAndGet()) {
        assertThat(Utils.toList(scans.get() % 2 == 0 ? store.all() : store.reverseAll()).stream()
            .mapToInt(entry -> ByteBuffer.wrap(entry.value).getInt()).sum()).isZero();
      }
    });
    for (Random random = new Random(1); scans.get() < 30 && !reader.isDone();) {
      int from = random.nextInt(values.length / 2);
      int to = values.length - 1 - random.nextInt(values.length / 2);
      store.putAll(List.of(KeyValue.pair(key(from), key(--values[from]).get()),
          KeyValue.pair(key(to), key(++values[to]).get())));
    }
    store.close();
    assertThatThrownBy(reader::get).hasCauseInstanceOf(InvalidStateStoreException.class);
  }

  @Test
  void committedViewOfATransactionalStoreIsRefused() {
    KeyValueStore<Bytes, byte[]> store =
        keyValues(new Host(folder, StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG, true,
            StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2));
    store.put(key(1), noise(1, 10));
    assertThat(store.readOnly(IsolationLevel.READ_UNCOMMITTED).get(key(1))).hasSize(10);
    assertThatThrownBy(() -> store.readOnly(IsolationLevel.READ_COMMITTED))
        .hasMessageContaining("READ_COMMITTED");
    assertThat(store.query(KeyQuery.withKey(key(1)), PositionBound.unbounded(),
        new QueryConfig(false, IsolationLevel.READ_COMMITTED)).getFailureMessage())
        .contains("READ_COMMITTED");
  }

  @Test
  void expiredWindowsLeaveTheDiskUnread() {
    Host host = new Host(folder, WeirConfig.MEMORY, "2m");
    WindowStore<Bytes, byte[]> store = windows(host, false);
    int minuteBytes = 5_000 * 200;
    for (int minute = 0; minute < 60; ++minute) {
      for (int i = 0; i < 5_000; ++i) {
        store.put(key(minute * 5_000 + i), noise(i, 200), minute * MINUTE);
      }
    }
    assertThat(host.metric("weir-bytes-written-total")).isGreaterThan(40L * minuteBytes);
    assertThat(host.metric("weir-disk-bytes")).isLessThan(15L * minuteBytes);
    assertThat(host.metric("weir-disk-reads-total")).isZero();
    assertThat(Utils.toList(store.all())).hasSize(2 * 5_000);
  }

  @Test
  void duplicatesOfALaterRunReplaceNone() {
    WindowStore<Bytes, byte[]> store = windows(new Host(folder), true);
    store.put(key(1), key(1).get(), 5);
    Host.commit(store, 0);
    store.close();

    Host host = new Host(folder);
    host.open(store);
    byte[] logged = WindowKeySchema.toStoreKeyBinary(key(1), 5, 1).get();
    host.context.restore("windows", List.of(KeyValue.pair(logged, key(2).get())));
    store.put(key(1), key(3).get(), 5);
    assertThat(Utils.toList(store.fetch(key(1), 5, 5))).map(entry -> Bytes.wrap(entry.value))
        .containsExactly(key(1), key(2), key(3));
    assertThat(store.fetch(key(1), 5)).isEqualTo(key(3).get());
  }

  @Test
  void storesShareOneBudgetAndComeAndGoWithoutDisturbingEachOther() {
    Host host = new Host(folder, WeirConfig.MEMORY, "16m");
    List<KeyValueStore<Bytes, byte[]>> stores =
        Stream.generate(() -> keyValues(host)).limit(40).collect(Collectors.toList());
    Host observer = new Host(folder.resolve("observer"), WeirConfig.MEMORY, "16m");
    keyValues(observer);
    for (int i = 0; i < 200_000; ++i) {
      stores.get(i % 40).put(key(i), noise(i, 300));
      if (i % 10_000 == 0) {
        keyValues(host).close();
        assertThat(observer.metric("weir-budget-used-bytes")).isLessThan(17L << 20);
      }
    }
    assertThat(observer.metric("weir-budget-bytes")).isEqualTo(16 << 20);
    for (int i = 0; i < 200_000; i += 37) {
      assertThat(stores.get(i % 40).get(key(i))).isEqualTo(noise(i, 300));
    }
  }

  @ParameterizedTest
  @CsvSource({"weir.memory,lots,512m", "weir.memory,512,at least 1m", "weir.memory,9999999t,long",
      "weir.snapshot,s3://bucket,weir.snapshots", "weir.snapshot.interval.ms,1m,Not a number",
      "weir.snapshot.interval.ms,-1,at least 0", "weir.snapshots,hdfs://host/path,hdfs",
      "weir.snapshots,~/snapshots,whole path", "Weir.memory,1g,weir.memory"})
  void wrongSettingIsNamed(String name, String value, String hint) {
    assertThatThrownBy(() -> keyValues(new Host(folder, name, value)))
        .isInstanceOf(ConfigException.class).hasMessageContaining(name).hasMessageContaining(hint);
    assertThatThrownBy(() -> new WeirStoreSuppliers().configure(Map.of(name, value)))
        .isInstanceOf(ConfigException.class).hasMessageContaining(hint);
  }

  @ParameterizedTest
  @ValueSource(strings = {"67108864", "64m", " 64 MiB ", "65536K", "64MB"})
  void memoryMayBeWrittenAsPeopleDo(String size) {
    Host host = new Host(folder, WeirConfig.MEMORY, size);
    keyValues(host);
    assertThat(host.metric("weir-budget-bytes")).isEqualTo(64 << 20);
  }
}
