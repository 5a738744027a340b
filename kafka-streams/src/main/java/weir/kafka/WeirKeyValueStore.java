package weir.kafka;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.state.HeadersBytesStore;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.apache.kafka.streams.state.TimestampedBytesStore;

/** Values in the order of their keys' bytes. */
class WeirKeyValueStore extends WeirStore implements KeyValueStore<Bytes, byte[]> {
  static final class Timestamped extends WeirKeyValueStore implements TimestampedBytesStore {
    Timestamped(Layout layout) {
      super(layout);
    }
  }

  static final class WithHeaders extends WeirKeyValueStore implements HeadersBytesStore {
    WithHeaders(Layout layout) {
      super(layout);
    }
  }

  private static final byte[] LOWEST_KEY = {};

  /** Weak, so that an iterator that is dropped without being closed stops costing writes. */
  private final Set<StableRange> ranges = Collections.newSetFromMap(new WeakHashMap<>());

  WeirKeyValueStore(Layout layout) {
    super(layout);
  }

  @Override
  void resume(Description description, InternalProcessorContext<?, ?> opener) {
    ranges.clear();
  }

  @Override
  void describe(Description description) {}

  @Override
  void restore(byte[] key, byte[] value) {
    write(entries(), key, value);
  }

  private void write(NativeStore store, byte[] key, byte[] value) {
    if (!ranges.isEmpty()) {
      ranges.removeIf(range -> !range.beforeWrite(key));
    }
    store.put(key, value);
  }

  private static byte[] bytesOf(Bytes key) {
    return requireNonNull(key, "key cannot be null").get();
  }

  @Override
  public synchronized byte[] get(Bytes key) {
    try {
      return entries().get(bytesOf(key));
    } catch (Natives.Failure e) {
      throw fail(e);
    }
  }

  @Override
  public synchronized void put(Bytes key, byte[] value) {
    byte[] bytes = bytesOf(key);
    try {
      write(entriesToWrite(1), bytes, value);
    } catch (Natives.Failure e) {
      throw fail(e);
    }
  }

  @Override
  public synchronized byte[] putIfAbsent(Bytes key, byte[] value) {
    byte[] former = get(key);
    if (former == null && value != null) {
      put(key, value);
    }
    return former;
  }

  /** They are logged only once all are written, so no cut may come between them. */
  @Override
  public synchronized void putAll(List<KeyValue<Bytes, byte[]>> pairs) {
    pairs.forEach(pair -> bytesOf(pair.key));
    try {
      NativeStore store = entriesToWrite(pairs.size());
      pairs.forEach(pair -> write(store, pair.key.get(), pair.value));
    } catch (Natives.Failure e) {
      throw fail(e);
    }
  }

  @Override
  public synchronized byte[] delete(Bytes key) {
    byte[] former = get(key);
    put(key, null);
    return former;
  }

  @Override
  public synchronized long approximateNumEntries() {
    try {
      return entries().estimateCount();
    } catch (Natives.Failure e) {
      throw fail(e);
    }
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> range(Bytes from, Bytes to) {
    return between(from, to, false);
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> reverseRange(Bytes from, Bytes to) {
    return between(from, to, true);
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> all() {
    return between(null, null, false);
  }

  @Override
  public KeyValueIterator<Bytes, byte[]> reverseAll() {
    return between(null, null, true);
  }

  @Override
  public <S extends Serializer<P>, P> KeyValueIterator<Bytes, byte[]> prefixScan(
      P prefix, S serializer) {
    requireNonNull(prefix, "prefix cannot be null");
    requireNonNull(serializer, "prefixKeySerializer cannot be null");
    byte[] from = serializer.serialize(null, prefix).clone();
    return scan(from, endOfPrefix(from), false);
  }

  /** Null if all keys from the prefix on start with it. */
  private static byte[] endOfPrefix(byte[] prefix) {
    for (int size = prefix.length; size > 0; --size) {
      if (prefix[size - 1] != (byte) 0xff) {
        byte[] end = Arrays.copyOf(prefix, size);
        ++end[size - 1];
        return end;
      }
    }
    return null;
  }

  private KeyValueIterator<Bytes, byte[]> between(Bytes first, Bytes last, boolean backwards) {
    PagedIterator.warnIfInverted(first, last);
    return scan(first == null ? LOWEST_KEY : first.get().clone(),
        last == null ? null : StableRange.successor(last.get()), backwards);
  }

  private synchronized KeyValueIterator<Bytes, byte[]> scan(
      byte[] from, byte[] to, boolean backwards) {
    return new PagedIterator<>(
        this, new StableRange(this, ranges, from, to, backwards), entry -> Bytes.wrap(entry.key));
  }

  @Override
  public ReadOnlyKeyValueStore<Bytes, byte[]> readOnly(IsolationLevel level) {
    checkIsolation(level);
    return this;
  }
}
