package weir.kafka.bench;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.DslKeyValueParams;
import org.apache.kafka.streams.state.DslSessionParams;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.DslWindowParams;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.WindowStore;
import weir.kafka.Host;

/**
 * The calls that the DSL makes on one kind of store, with keys of 16 bytes drawn evenly, and values
 * of 100 of which half is noise. Time moves on with the writes, so that old windows expire.
 */
abstract class Workload {
  static final List<String> KINDS = List.of("key-value", "window", "join", "session");
  static final int ENTRY_BYTES = 116;
  private static final long MINUTE = 60_000;
  private static final long EPOCH = 1_800_000_000_000L;
  private static final Duration RETENTION = Duration.ofMinutes(4);

  /** Of all that was read. */
  long checksum;
  final SplittableRandom random = new SplittableRandom(1);
  final int keys;
  private final long writesPerRetention;
  private long writes;

  private Workload(int keys, long writesPerRetention) {
    this.keys = keys;
    this.writesPerRetention = writesPerRetention;
  }

  /** It holds about so many live entries, once {@link #fill} has run. */
  static Workload of(String kind, int entries) {
    return List.<IntFunction<Workload>>of(KeyValues::new, Windows::new, Join::new, Sessions::new)
        .get(KINDS.indexOf(kind)).apply(entries);
  }

  abstract StateStore open(DslStoreSuppliers suppliers, Host host);

  abstract void write(int key);

  abstract void read(int key);

  void fill() {
    writeSome(writesPerRetention);
  }

  final void writeSome(long count) {
    for (long i = 0; i < count; ++i, ++writes) {
      write(random.nextInt(keys));
    }
  }

  final void readSome(long count) {
    for (long i = 0; i < count; ++i) {
      read(random.nextInt(keys));
    }
  }

  /** As an aggregation does for each record. */
  final void updateSome(long count) {
    for (long i = 0; i < count; ++i, ++writes) {
      int key = random.nextInt(keys);
      readToUpdate(key);
      write(key);
    }
  }

  void readToUpdate(int key) {
    read(key);
  }

  final long now() {
    return EPOCH + writes * RETENTION.toMillis() / writesPerRetention;
  }

  static Bytes key(int key) {
    return Bytes.wrap(ByteBuffer.allocate(16).putLong(0x637573746f6d6572L)
        .putLong(key * 0x9e3779b97f4a7c15L).array());
  }

  static byte[] value(SplittableRandom random) {
    ByteBuffer value = ByteBuffer.allocate(100);
    while (value.position() < 48) {
      value.putLong(random.nextLong());
    }
    return value.array();
  }

  final void see(byte[] value) {
    checksum += value == null ? 1 : ByteBuffer.wrap(value).getLong();
  }

  final void see(KeyValueIterator<?, byte[]> entries) {
    try (entries) {
      entries.forEachRemaining(entry -> see(entry.value));
    }
  }

  /** Put and get. */
  private static final class KeyValues extends Workload {
    private KeyValueStore<Bytes, byte[]> store;

    KeyValues(int entries) {
      super(entries, entries);
    }

    @Override
    StateStore open(DslStoreSuppliers suppliers, Host host) {
      return store = host.open(
          suppliers.keyValueStore(new DslKeyValueParams("store", DslStoreFormat.PLAIN)).get());
    }

    @Override
    void fill() {
      IntStream.range(0, keys).forEach(this::write);
    }

    @Override
    void write(int key) {
      store.put(key(key), value(random));
    }

    @Override
    void read(int key) {
      see(store.get(key(key)));
    }
  }

  /** Put and get, in tumbling windows of a minute, each of which a key writes twice. */
  private static final class Windows extends Workload {
    private WindowStore<Bytes, byte[]> store;

    Windows(int entries) {
      super((int) (entries / 3.46), (long) (entries / 3.46 * 8));
    }

    @Override
    StateStore open(DslStoreSuppliers suppliers, Host host) {
      return store = host.open(windowStore(suppliers, false));
    }

    @Override
    void write(int key) {
      store.put(key(key), value(random), now() / MINUTE * MINUTE);
    }

    @Override
    void read(int key) {
      see(store.fetch(key(key), (now() / MINUTE - random.nextInt(4)) * MINUTE));
    }

    @Override
    void readToUpdate(int key) {
      see(store.fetch(key(key), now() / MINUTE * MINUTE));
    }
  }

  /** Put a record, and fetch the four or so that its key has. */
  private static final class Join extends Workload {
    private WindowStore<Bytes, byte[]> store;

    Join(int entries) {
      super(entries / 4, entries);
    }

    @Override
    StateStore open(DslStoreSuppliers suppliers, Host host) {
      return store = host.open(windowStore(suppliers, true));
    }

    @Override
    void write(int key) {
      store.put(key(key), value(random), now());
    }

    @Override
    void read(int key) {
      see(store.fetch(key(key), now() - RETENTION.toMillis() + MINUTE / 4, now() + MINUTE));
    }
  }

  /** Remove a session and put it with a later end, or start one; and find those to merge. */
  private static final class Sessions extends Workload {
    private final long[] starts;
    private final long[] ends;
    private SessionStore<Bytes, byte[]> store;

    Sessions(int entries) {
      super((int) (entries / 1.47), (long) (entries / 1.47 * 4));
      starts = new long[keys];
      ends = new long[keys];
    }

    @Override
    StateStore open(DslStoreSuppliers suppliers, Host host) {
      return store = host.open(suppliers.sessionStore(new DslSessionParams(
          "store", RETENTION, EmitStrategy.onWindowUpdate(), DslStoreFormat.PLAIN)).get());
    }

    @Override
    void write(int key) {
      if (now() - ends[key] <= MINUTE) {
        store.remove(new Windowed<>(key(key), new SessionWindow(starts[key], ends[key])));
      } else {
        starts[key] = now();
      }
      ends[key] = now();
      store.put(new Windowed<>(key(key), new SessionWindow(starts[key], ends[key])), value(random));
    }

    @Override
    void read(int key) {
      see(store.findSessions(key(key), now() - MINUTE, now() + MINUTE));
    }
  }

  private static WindowStore<Bytes, byte[]> windowStore(
      DslStoreSuppliers suppliers, boolean retainsDuplicates) {
    return suppliers.windowStore(new DslWindowParams("store", RETENTION, Duration.ofMinutes(1),
        retainsDuplicates, EmitStrategy.onWindowUpdate(), false, DslStoreFormat.PLAIN)).get();
  }
}
