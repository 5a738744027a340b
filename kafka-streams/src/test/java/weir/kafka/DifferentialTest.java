package weir.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.state.DslKeyValueParams;
import org.apache.kafka.streams.state.DslSessionParams;
import org.apache.kafka.streams.state.DslWindowParams;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.WindowStore;
import org.apache.kafka.streams.state.internals.SessionKeySchema;
import org.apache.kafka.streams.state.internals.WindowKeySchema;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded histories on Weir's stores and Kafka's. -Dweir.seeds=N runs more of them. */
class DifferentialTest {
  private static final int STEPS = 2500;

  @TempDir
  Path folder;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("weir.seeds", 12));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void keyValueStoresAgree(int seed) {
    DslKeyValueParams params = new DslKeyValueParams("store", DslStoreFormat.PLAIN);
    try (var twins = new Twins<>(folder, seed, seed % 2 == 0, s -> s.keyValueStore(params).get())) {
      for (int step = 0; step < STEPS; ++step) {
        stepKeyValues(twins);
        twins.disturb();
      }
      twins.compareScans(KeyValueStore::all);
      assertThat(twins.weir.approximateNumEntries())
          .isEqualTo(Twins.drain(twins.rocks.all(), key -> true).size());
    }
  }

  private static void stepKeyValues(Twins<KeyValueStore<Bytes, byte[]>> twins) {
    Bytes key = twins.key();
    Bytes first = twins.keyOrNull();
    Bytes last = twins.keyOrNull();
    byte[] value = twins.valueOrNull();
    List<Runnable> steps = new ArrayList<>(List.of(
        () -> twins.compare(store -> store.get(key)),
        () -> twins.compareScans(store -> store.range(first, last)),
        () -> twins.compareScans(store -> store.reverseRange(first, last)),
        () -> twins.compareScans(store -> store.prefixScan(
            Arrays.copyOf(key.get(), 1 + key.get().length / 3), new ByteArraySerializer())),
        () -> twins.write(
            store -> store.putAll(List.of(KeyValue.pair(key, value))), key, value),
        () -> {
          twins.compare(store -> store.putIfAbsent(key, value));
          twins.log(key, twins.rocks.get(key));
        },
        () -> {
          twins.compare(store -> store.delete(key));
          twins.log(key, null);
        },
        () -> scanWhileWriting(twins)));
    steps.addAll(Collections.nCopies(16, () -> twins.write(s -> s.put(key, value), key, value)));
    steps.get(twins.random.nextInt(steps.size())).run();
  }

  private static void scanWhileWriting(Twins<KeyValueStore<Bytes, byte[]>> twins) {
    boolean backwards = twins.random.nextBoolean();
    try (var weir = backwards ? twins.weir.reverseAll() : twins.weir.all();
        var rocks = backwards ? twins.rocks.reverseAll() : twins.rocks.all()) {
      do {
        if (twins.random.nextInt(8) == 0) {
          Bytes key = twins.key();
          byte[] value = twins.valueOrNull();
          twins.write(store -> store.put(key, value), key, value);
        }
        assertThat(weir.hasNext()).isEqualTo(rocks.hasNext());
      } while (rocks.hasNext() && areEqual(weir.next(), rocks.next()));
    }
  }

  private static boolean areEqual(KeyValue<Bytes, byte[]> weir, KeyValue<Bytes, byte[]> rocks) {
    assertThat(weir.key).isEqualTo(rocks.key);
    assertThat(weir.value).isEqualTo(rocks.value);
    return true;
  }

  /** Stream time, and times around it and around the edge of retention. */
  private static final class Clock {
    final long retention;
    final long grid;
    private final Random random;
    private long now;

    Clock(int seed, long grid) {
      random = new Random(seed);
      retention = List.of(50_000L, 200_000L, 1_000_000L).get(seed / 4 % 3);
      now = seed % 5 < 2 ? 0 : 1_800_000_000_000L;
      this.grid = grid;
    }

    void tick() {
      now += random.nextInt(500) == 0 ? retention : random.nextInt((int) retention / 300);
    }

    long near() {
      long time = now + retention / 50 - random.nextInt((int) (retention + retention / 4));
      return Math.max(time, 0) / grid * grid;
    }

    long orEnd(long end) {
      return random.nextInt(4) == 0 ? end : near() + random.nextInt(2);
    }
  }

  /** Plain, with duplicates, and tumbling and sliding ones that are emitted as they close. */
  @ParameterizedTest
  @MethodSource("seeds")
  void windowStoresAgree(int seed) {
    int kind = seed % 4;
    Clock clock = new Clock(seed, kind == 3 ? 1 : 5_000);
    DslWindowParams params = new DslWindowParams("store", Duration.ofMillis(clock.retention),
        Duration.ofSeconds(5), kind == 1, strategy(kind >= 2), kind == 3, DslStoreFormat.PLAIN);
    boolean hasPrefixKeys = kind == 0 || kind == 3;
    try (var twins = new Twins<>(folder, seed, hasPrefixKeys, s -> s.windowStore(params).get())) {
      for (int step = 0; step < STEPS; ++step) {
        clock.tick();
        stepWindows(twins, clock, params.retainDuplicates() ? step + 1 : 0);
        twins.disturb();
      }
      twins.compareScans(WindowStore::all);
      twins.compareScans(WindowStore::backwardAll);
    }
  }

  private static void stepWindows(
      Twins<WindowStore<Bytes, byte[]>> twins, Clock clock, int duplicate) {
    Bytes key = twins.key();
    byte[] value = twins.valueOrNull();
    long start = clock.near();
    long from = clock.orEnd(0);
    long to = clock.orEnd(Long.MAX_VALUE);
    List<Runnable> steps = new ArrayList<>(List.of(
        () -> twins.compareScans(store -> store.fetch(key, from, to)),
        () -> twins.compareScans(store -> store.backwardFetch(key, from, to)),
        () -> twins.compareKeyRanges((store, first, last) -> store.fetch(first, last, from, to)),
        () -> twins.compareKeyRanges((s, first, last) -> s.backwardFetch(first, last, from, to)),
        () -> twins.compareScans(store -> store.fetchAll(from, to)),
        () -> twins.compareScans(store -> store.backwardFetchAll(from, to))));
    // Among duplicates, RocksDB finds a window by its start only right after it was put.
    if (duplicate == 0) {
      steps.addAll(Collections.nCopies(4, () -> twins.compare(store -> store.fetch(key, start))));
    }
    steps.addAll(Collections.nCopies(20, () -> twins.write(store -> store.put(key, value, start),
        WindowKeySchema.toStoreKeyBinary(key, start, duplicate), value)));
    steps.get(twins.random.nextInt(steps.size())).run();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void sessionStoresAgree(int seed) {
    boolean emitsOnClose = seed % 2 == 1;
    Clock clock = new Clock(seed, 2_500);
    DslSessionParams params = new DslSessionParams("store", Duration.ofMillis(clock.retention),
        strategy(emitsOnClose), DslStoreFormat.PLAIN);
    try (var twins = new Twins<>(folder, seed, seed % 4 == 0, s -> s.sessionStore(params).get())) {
      for (int step = 0; step < STEPS; ++step) {
        clock.tick();
        stepSessions(twins, clock, emitsOnClose);
        twins.disturb();
      }
      twins.compareKeyRanges(SessionStore::fetch);
      twins.compareKeyRanges(SessionStore::backwardFetch);
    }
  }

  private static void stepSessions(
      Twins<SessionStore<Bytes, byte[]>> twins, Clock clock, boolean emitsOnClose) {
    Bytes key = twins.key();
    byte[] value = twins.valueOrNull();
    long end = clock.near();
    long start = Math.max(end - clock.grid * twins.random.nextInt(3), 0);
    Windowed<Bytes> session = new Windowed<>(key, new SessionWindow(start, end));
    Bytes logged = SessionKeySchema.toBinary(session);
    long from = clock.orEnd(0);
    long to = clock.orEnd(Long.MAX_VALUE);
    List<Runnable> steps = new ArrayList<>(List.of(
        () -> twins.compare(store -> store.fetchSession(key, start, end)),
        () -> twins.compareScans(store -> store.fetch(key)),
        () -> twins.compareScans(store -> store.backwardFetch(key)),
        () -> twins.compareScans(store -> store.findSessions(key, from, to)),
        () -> twins.compareScans(store -> store.backwardFindSessions(key, from, to)),
        () -> twins.compareKeyRanges((s, first, last) -> s.findSessions(first, last, from, to)),
        () -> twins.compareKeyRanges(
            (store, first, last) -> store.backwardFindSessions(first, last, from, to)),
        () -> twins.write(store -> store.remove(session), logged, null)));
    if (emitsOnClose) {
      steps.add(() -> twins.compareScans(store -> store.findSessions(Math.min(from, end), end)));
    }
    steps.addAll(Collections.nCopies(20,
        () -> twins.write(store -> store.put(session, value), logged, value)));
    steps.get(twins.random.nextInt(steps.size())).run();
  }

  private static EmitStrategy strategy(boolean emitsOnClose) {
    return emitsOnClose ? EmitStrategy.onWindowClose() : EmitStrategy.onWindowUpdate();
  }
}
