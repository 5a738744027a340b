package weir.kafka;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.TimeWindow;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.state.HeadersBytesStore;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.ReadOnlyWindowStore;
import org.apache.kafka.streams.state.TimestampedBytesStore;
import org.apache.kafka.streams.state.WindowStore;
import org.apache.kafka.streams.state.WindowStoreIterator;

/** Values by key and the start of a window. */
class WeirWindowStore extends TimedStore implements WindowStore<Bytes, byte[]> {
  static final class Timestamped extends WeirWindowStore implements TimestampedBytesStore {
    Timestamped(Layout layout) {
      super(layout);
    }
  }

  static final class WithHeaders extends WeirWindowStore
      implements TimestampedBytesStore, HeadersBytesStore {
    WithHeaders(Layout layout) {
      super(layout);
    }
  }

  private static final class Starts extends PagedIterator<Long>
      implements WindowStoreIterator<byte[]> {
    Starts(WeirStore store, Pages pages) {
      super(store, pages, entry -> entry.time);
    }
  }

  /** The changelog's own numbers start again with each run, so they could replace a duplicate. */
  private long nextRank;

  WeirWindowStore(Layout layout) {
    super(layout);
  }

  @Override
  void resume(Description description, InternalProcessorContext<?, ?> opener) {
    super.resume(description, opener);
    nextRank = description.number(Description.NEXT_RANK, 0);
  }

  @Override
  void describe(Description description) {
    super.describe(description);
    description.setNumber(Description.NEXT_RANK, nextRank);
  }

  @Override
  void restore(byte[] key, byte[] value) {
    ByteBuffer times = timesOf(key, Long.BYTES + Integer.BYTES);
    if (value != null || !layout.retainsDuplicates) {
      write(entries(), Arrays.copyOf(key, times.position()), times.getLong(), takeRank(), value);
    }
  }

  @Override
  public synchronized void put(Bytes key, byte[] value, long start) {
    if (!put(key, start, takeRank(), value)) {
      countDropped(start);
    }
  }

  private long takeRank() {
    return layout.retainsDuplicates ? nextRank++ : 0;
  }

  /** Of duplicates, it gives the last. */
  @Override
  public byte[] fetch(Bytes key, long start) {
    if (!layout.retainsDuplicates) {
      return get(key, start, 0);
    }
    try (WindowStoreIterator<byte[]> duplicates = backwardFetch(key, start, start)) {
      return duplicates.hasNext() ? duplicates.next().value : null;
    }
  }

  @Override
  public WindowStoreIterator<byte[]> fetch(Bytes key, long from, long to) {
    return starts(key, from, to, false);
  }

  @Override
  public WindowStoreIterator<byte[]> backwardFetch(Bytes key, long from, long to) {
    return starts(key, from, to, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(
      Bytes first, Bytes last, long from, long to) {
    return windows(select(first, last, from, to, false));
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetch(
      Bytes first, Bytes last, long from, long to) {
    return windows(select(first, last, from, to, true));
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetchAll(long from, long to) {
    return allWindows(from, to, false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetchAll(long from, long to) {
    return allWindows(from, to, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> all() {
    return fetchAll(0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardAll() {
    return backwardFetchAll(0, Long.MAX_VALUE);
  }

  /** It leaves out the duplicates that are written later. */
  private synchronized PagedIterator.Pages pagesUpToNow(TimedQuery query) {
    query.highestRank = layout.retainsDuplicates ? nextRank - 1 : 0;
    return pagesOf(query);
  }

  private WindowStoreIterator<byte[]> starts(Bytes key, long from, long to, boolean backwards) {
    requireNonNull(key, "key cannot be null");
    return new Starts(this, pagesUpToNow(select(key, key, from, to, backwards)));
  }

  private KeyValueIterator<Windowed<Bytes>, byte[]> allWindows(
      long from, long to, boolean backwards) {
    TimedQuery query = select(null, null, from, to, backwards);
    query.byTime = layout.hasTimeIndex;
    return windows(query);
  }

  private KeyValueIterator<Windowed<Bytes>, byte[]> windows(TimedQuery query) {
    return new PagedIterator<>(this, pagesUpToNow(query), entry -> {
      long end = entry.time + Math.min(layout.windowSize, Long.MAX_VALUE - entry.time);
      return new Windowed<>(Bytes.wrap(entry.key), new TimeWindow(entry.time, end));
    });
  }

  @Override
  public ReadOnlyWindowStore<Bytes, byte[]> readOnly(IsolationLevel level) {
    checkIsolation(level);
    return this;
  }
}
