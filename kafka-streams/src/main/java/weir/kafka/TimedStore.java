package weir.kafka;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.metrics.TaskMetrics;
import org.apache.kafka.streams.state.internals.WithRetentionPeriod;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What window and session stores share: entries by key, time and rank, that expire by the latest
 * time that the store has seen. The edges of expiry are those of Kafka's RocksDB stores.
 */
abstract class TimedStore extends WeirStore implements WithRetentionPeriod {
  private static final Logger LOG = LoggerFactory.getLogger(TimedStore.class);

  /** Native code hears of expiry so many times in the course of the retention. */
  private static final int EXPIRY_STEPS = 64;

  private long streamTime;
  /** It hears again once the first time that is kept has come to this. */
  private long nextExpiry;
  /** What it has last heard. */
  private long expiredBefore;
  private int openScans;
  private Sensor dropped;

  TimedStore(Layout layout) {
    super(layout);
  }

  @Override
  public final long retentionPeriod() {
    return layout.retention;
  }

  @Override
  void resume(Description description, InternalProcessorContext<?, ?> opener) {
    streamTime = description.number(Description.STREAM_TIME, -1);
    nextExpiry = 0;
    expiredBefore = 0;
    dropped = TaskMetrics.droppedRecordsSensor(
        Thread.currentThread().getName(), opener.taskId().toString(), opener.metrics());
  }

  @Override
  void describe(Description description) {
    description.setNumber(Description.STREAM_TIME, streamTime);
  }

  /** False if the write counts as dropped. */
  final boolean write(NativeStore store, byte[] key, long time, long rank, byte[] value) {
    streamTime = Math.max(streamTime, time);
    long firstKept = firstKept();
    if (firstKept >= nextExpiry) {
      // A scan of RocksDB's stores loses its entries only with their whole segment.
      long edge = openScans > 0 ? Math.min(firstKept, startOfOldestPeriod()) : firstKept;
      expiredBefore = Math.max(expiredBefore, edge);
      store.expireBefore(expiredBefore);
      nextExpiry = firstKept + layout.retention / EXPIRY_STEPS + 1;
    }
    if (time < firstKept) {
      return time >= startOfOldestPeriod();
    }
    store.put(key, time, rank, value);
    return true;
  }

  /** Sessions that have closed are past their retention, and are yet to be emitted. */
  private long firstKept() {
    boolean keepsClosed = layout.emitsOnClose && layout.kind == Layout.Kind.SESSION;
    return keepsClosed ? startOfOldestPeriod() : firstVisible();
  }

  private long startOfOldestPeriod() {
    return (streamTime - layout.retention) / layout.period * layout.period;
  }

  /** The same for the application's writes. Duplicates cannot be deleted. */
  final synchronized boolean put(Bytes key, long time, long rank, byte[] value) {
    byte[] bytes = requireNonNull(key, "key cannot be null").get();
    try {
      NativeStore store = entriesToWrite(1);
      return value == null && layout.retainsDuplicates || write(store, bytes, time, rank, value);
    } catch (Natives.Failure e) {
      throw fail(e);
    }
  }

  final synchronized void countDropped(long time) {
    dropped.record();
    LOG.warn("Store {} drops a record at {}: it keeps nothing before {}", name(), time,
        firstKept());
  }

  final synchronized byte[] get(Bytes key, long time, long rank) {
    try {
      NativeStore store = entries();
      return time < firstVisible() ? null : store.get(key.get(), time, rank);
    } catch (Natives.Failure e) {
      throw fail(e);
    }
  }

  /** A window is emitted when the next one starts, so such stores show one millisecond more. */
  private long firstVisible() {
    boolean showsMore = layout.emitsOnClose && layout.kind == Layout.Kind.WINDOW;
    return streamTime - layout.retention + (showsMore ? 0 : 1);
  }

  /** For the visible entries of the keys from the first to the last, of which null is open. */
  final synchronized TimedQuery select(
      Bytes first, Bytes last, long earliest, long latest, boolean backwards) {
    PagedIterator.warnIfInverted(first, last);
    TimedQuery query = new TimedQuery();
    query.firstKey = first == null ? null : first.get();
    query.lastKey = last == null ? null : last.get();
    query.earliest = Math.max(earliest, firstVisible());
    query.latest = latest;
    query.backwards = backwards;
    return query;
  }

  /** It leaves out later periods, or a processor that writes ahead of it might never end. */
  final synchronized PagedIterator.Pages pagesOf(TimedQuery query) {
    query.earliest = Math.max(query.earliest, firstKept());
    long restOfPeriod = layout.period - 1 - Math.floorMod(streamTime, layout.period);
    if (query.latest > streamTime && query.latest - restOfPeriod > streamTime) {
      query.latest = streamTime + restOfPeriod;
    }
    return new Scan(query);
  }

  /** Each page sees the writes that came before it. */
  private final class Scan implements PagedIterator.Pages {
    private final TimedQuery query;
    private boolean hasEnded;

    Scan(TimedQuery query) {
      this.query = query;
      ++openScans;
    }

    @Override
    public Page next(int limit) {
      query.earliest = Math.max(query.earliest, expiredBefore);
      Page page = entries().scan(query, limit);
      if (page.isLast) {
        close();
      } else if (!page.entries.isEmpty()) {
        Entry last = page.entries.get(page.entries.size() - 1);
        query.after = new Entry(last.key.clone(), last.time, last.rank, null);
      }
      return page;
    }

    @Override
    public void close() {
      if (!hasEnded) {
        synchronized (TimedStore.this) {
          hasEnded = true;
          --openScans;
        }
      }
    }
  }

  /** The last bytes of a changelog's key hold its times. */
  final ByteBuffer timesOf(byte[] changelogKey, int size) {
    if (changelogKey.length < size) {
      throw new ProcessorStateException("The changelog of store " + name() + " has a key of "
          + changelogKey.length + " bytes, so it was not written by a store of this kind");
    }
    return ByteBuffer.wrap(changelogKey, changelogKey.length - size, size);
  }
}
