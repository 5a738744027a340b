package weir.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;

/** A store of Weir's and one of Kafka's on RocksDB, which get the same calls and must agree. */
final class Twins<S extends StateStore> implements AutoCloseable {
  final Random random;
  final S rocks;
  S weir;
  private final Path folder;
  private final Supplier<S> newWeir;
  private final boolean hasPrefixKeys;
  private final int keyCount;
  private final List<KeyValue<byte[], byte[]>> changelog = new ArrayList<>();
  private Host host;
  private int moves;

  /** With prefix keys, one key may start with another, and go on with bytes that times have. */
  Twins(Path folder, long seed, boolean hasPrefixKeys, Function<DslStoreSuppliers, S> make) {
    this.folder = folder;
    this.hasPrefixKeys = hasPrefixKeys;
    random = new Random(new Random(seed).nextLong());
    keyCount = List.of(3, 40, 600).get(random.nextInt(3));
    newWeir = () -> make.apply(new WeirStoreSuppliers());
    rocks = new Host(folder.resolve("rocks")).open(make.apply(BuiltInDslStoreSuppliers.ROCKS_DB));
    openWeir();
  }

  Bytes key() {
    Random ofKey = new Random(random.nextInt(keyCount) * 0x9e3779b97f4a7c15L);
    byte[] alphabet = {0, 0, 0, 1, 2, 'a', (byte) 0x80, (byte) 0xff};
    byte[] key = new byte[hasPrefixKeys ? ofKey.nextInt(12) : 4];
    for (int i = 0; i < key.length; ++i) {
      key[i] = alphabet[ofKey.nextInt(hasPrefixKeys && i > 0 ? 4 : alphabet.length)];
    }
    return Bytes.wrap(key);
  }

  Bytes keyOrNull() {
    return random.nextInt(4) == 0 ? null : key();
  }

  /** Some are empty, some outgrow the memory that Java and C++ share, and some are deletions. */
  byte[] valueOrNull() {
    int kind = random.nextInt(200);
    byte[] value = new byte[kind == 0 ? 40_000 : kind < 20 ? 0 : random.nextInt(600)];
    random.nextBytes(value);
    return kind >= 170 ? null : value;
  }

  void write(Consumer<S> write, Bytes changelogKey, byte[] value) {
    write.accept(rocks);
    write.accept(weir);
    log(changelogKey, value);
  }

  void log(Bytes changelogKey, byte[] value) {
    changelog.add(KeyValue.pair(changelogKey.get(), value));
  }

  void compare(Function<S, byte[]> call) {
    assertThat(call.apply(weir)).isEqualTo(call.apply(rocks));
  }

  <K> void compareScans(Function<S, KeyValueIterator<K, byte[]>> scan) {
    assertThat(drain(scan.apply(weir), key -> true))
        .isEqualTo(drain(scan.apply(rocks), key -> true));
  }

  /**
   * Where one key starts with another, RocksDB's bounds can miss entries of a range of keys. Its
   * scan of all keys then says what is right.
   */
  void compareKeyRanges(KeyRangeScan<S> scan) {
    Bytes first = keyOrNull();
    Bytes last = keyOrNull();
    Predicate<Windowed<Bytes>> isWithin = at -> (first == null || first.compareTo(at.key()) <= 0)
        && (last == null || at.key().compareTo(last) <= 0);
    assertThat(drain(scan.of(weir, first, last), key -> true)).isEqualTo(hasPrefixKeys
        ? drain(scan.of(rocks, null, null), isWithin)
        : drain(scan.of(rocks, first, last), key -> true));
  }

  interface KeyRangeScan<S> {
    KeyValueIterator<Windowed<Bytes>, byte[]> of(S store, Bytes first, Bytes last);
  }

  static <K> List<String> drain(KeyValueIterator<K, byte[]> scan, Predicate<K> wanted) {
    List<String> entries = new ArrayList<>();
    try (scan) {
      while (scan.hasNext()) {
        K key = scan.peekNextKey();
        KeyValue<K, byte[]> entry = scan.next();
        assertThat(entry.key).isEqualTo(key);
        if (wanted.test(key)) {
          entries.add(key + "=" + entry.value.length + "#" + Arrays.hashCode(entry.value));
        }
      }
    }
    return entries;
  }

  /** Now and then Weir's store is committed, restarted, crashed, moved, or made to spill. */
  void disturb() {
    int what = random.nextInt(400);
    if (what < 8) {
      Host.commit(weir, changelog.size() - 1L);
    } else if (what == 8) {
      spill();
    }
    if (what < 2 || what == 9 || what == 10) {
      weir.close();
      moves += what % 2;
      openWeir();
    }
  }

  /** Another store takes the memory. */
  private void spill() {
    KeyValueStore<Bytes, byte[]> other = new Host(folder.resolve("other"), WeirConfig.MEMORY, "1m")
        .open(WeirStores.persistentKeyValueStore("other").get());
    for (int i = 0; i < 4000; ++i) {
      other.put(Bytes.wrap(Natives.utf8(i)), new byte[500]);
    }
    other.close();
  }

  private void openWeir() {
    host = new Host(folder.resolve("weir" + moves), WeirConfig.MEMORY, "1m",
        WeirConfig.SNAPSHOT_INTERVAL_MS, 0, WeirConfig.SNAPSHOTS, folder.resolve("remote"));
    weir = host.open(newWeir.get());
    Long offset = weir.committedOffset(Host.changelogOf(weir));
    int next = offset == null ? 0 : Math.toIntExact(offset + 1);
    host.context.restore(weir.name(), changelog.subList(next, changelog.size()));
  }

  @Override
  public void close() {
    weir.close();
    rocks.close();
  }
}
