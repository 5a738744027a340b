package weir.kafka;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * A range of a key-value store as it was when the scan began, as RocksDB shows it. Else a processor
 * that writes ahead of its own iterator might never get to the end. A write to the part that is yet
 * to be read leaves the former value here. The store's monitor guards it.
 */
final class StableRange implements PagedIterator.Pages {
  /** It must not fill the heap. Beyond this, it shows the latest values, as stores in memory do. */
  private static final long MOST_FORMER_BYTES = 32 << 20;
  private static final int BYTES_PER_ENTRY = 80;

  private final WeirStore store;
  private final Set<StableRange> open;
  private final boolean backwards;
  /** What is yet to be read: from the first up to, but not including, the second, if any. */
  private byte[] from;
  private byte[] to;
  /** A null value stands for a key that was absent. */
  private final NavigableMap<byte[], byte[]> former = new TreeMap<>(Arrays::compareUnsigned);
  private long formerBytes;

  /** It is among the {@code open} ones for as long as it must hear of writes. */
  StableRange(WeirStore store, Set<StableRange> open, byte[] from, byte[] to, boolean backwards) {
    this.store = store;
    this.open = open;
    this.from = from;
    this.to = to;
    this.backwards = backwards;
    open.add(this);
  }

  /** The key that comes right after. */
  static byte[] successor(byte[] key) {
    return Arrays.copyOf(key, key.length + 1);
  }

  /** False if it has given up on former values, and needs to hear no more. */
  boolean beforeWrite(byte[] key) {
    boolean isAhead = Arrays.compareUnsigned(key, from) >= 0
        && (to == null || Arrays.compareUnsigned(key, to) < 0);
    if (isAhead && !former.containsKey(key)) {
      byte[] value = store.entries().get(key);
      former.put(key.clone(), value);
      formerBytes += bytesOf(key, value);
    }
    if (formerBytes > MOST_FORMER_BYTES) {
      former.clear();
    }
    return formerBytes <= MOST_FORMER_BYTES;
  }

  private static long bytesOf(byte[] key, byte[] value) {
    return BYTES_PER_ENTRY + key.length + (value == null ? 0L : value.length);
  }

  @Override
  public Page next(int limit) {
    Page page = store.entries().scan(from, to, backwards, limit);
    NavigableMap<byte[], byte[]> passed = former;
    if (page.isLast) {
      open.remove(this);
    } else if (backwards) {
      to = page.entries.get(page.entries.size() - 1).key.clone();
      passed = former.tailMap(to, true);
    } else {
      from = successor(page.entries.get(page.entries.size() - 1).key);
      passed = former.headMap(from, false);
    }
    return passed.isEmpty() ? page : undo(page, passed);
  }

  private Page undo(Page page, NavigableMap<byte[], byte[]> passed) {
    NavigableMap<byte[], byte[]> values = new TreeMap<>(Arrays::compareUnsigned);
    page.entries.forEach(entry -> values.put(entry.key, entry.value));
    values.putAll(passed);
    passed.forEach((key, value) -> formerBytes -= bytesOf(key, value));
    passed.clear();
    List<Entry> entries = new ArrayList<>();
    (backwards ? values.descendingMap() : values).forEach((key, value) -> {
      if (value != null) {
        entries.add(new Entry(key, 0, 0, value));
      }
    });
    return new Page(entries, page.isLast);
  }

  @Override
  public boolean endsWithStore() {
    return false;
  }

  @Override
  public void close() {
    synchronized (store) {
      open.remove(this);
    }
  }
}
