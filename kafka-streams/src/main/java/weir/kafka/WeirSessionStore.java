package weir.kafka;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.state.HeadersBytesStore;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.ReadOnlySessionStore;
import org.apache.kafka.streams.state.SessionStore;

/** Values by key and the end and start of a session. */
class WeirSessionStore extends TimedStore implements SessionStore<Bytes, byte[]> {
  static final class WithHeaders extends WeirSessionStore implements HeadersBytesStore {
    WithHeaders(Layout layout) {
      super(layout);
    }
  }

  WeirSessionStore(Layout layout) {
    super(layout);
  }

  @Override
  void restore(byte[] key, byte[] value) {
    ByteBuffer times = timesOf(key, 2 * Long.BYTES);
    write(entries(), Arrays.copyOf(key, times.position()), times.getLong(), times.getLong(), value);
  }

  @Override
  public void put(Windowed<Bytes> session, byte[] aggregate) {
    if (!put(session.key(), session.window().end(), session.window().start(), aggregate)) {
      countDropped(session.window().end());
    }
  }

  @Override
  public void remove(Windowed<Bytes> session) {
    put(session.key(), session.window().end(), session.window().start(), null);
  }

  @Override
  public byte[] fetchSession(Bytes key, long start, long end) {
    return get(key, end, start);
  }

  /** A store that emits sessions as they close finds them here even past their retention. */
  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(long earliestEnd, long latestEnd) {
    TimedQuery query = new TimedQuery();
    query.earliest = earliestEnd;
    query.latest = latestEnd;
    query.byTime = layout.hasTimeIndex;
    return sessions(query);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(
      Bytes key, long earliestEnd, long latestStart) {
    return findSessions(requireNonNull(key, "key cannot be null"), key, earliestEnd, latestStart);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFindSessions(
      Bytes key, long earliestEnd, long latestStart) {
    return backwardFindSessions(
        requireNonNull(key, "key cannot be null"), key, earliestEnd, latestStart);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> findSessions(
      Bytes first, Bytes last, long earliestEnd, long latestStart) {
    return overlapping(first, last, earliestEnd, latestStart, false);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFindSessions(
      Bytes first, Bytes last, long earliestEnd, long latestStart) {
    return overlapping(first, last, earliestEnd, latestStart, true);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(Bytes key) {
    return findSessions(key, 0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetch(Bytes key) {
    return backwardFindSessions(key, 0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> fetch(Bytes first, Bytes last) {
    return findSessions(first, last, 0, Long.MAX_VALUE);
  }

  @Override
  public KeyValueIterator<Windowed<Bytes>, byte[]> backwardFetch(Bytes first, Bytes last) {
    return backwardFindSessions(first, last, 0, Long.MAX_VALUE);
  }

  private KeyValueIterator<Windowed<Bytes>, byte[]> overlapping(
      Bytes first, Bytes last, long earliestEnd, long latestStart, boolean backwards) {
    TimedQuery query = select(first, last, earliestEnd, Long.MAX_VALUE, backwards);
    query.highestRank = latestStart;
    return sessions(query);
  }

  private KeyValueIterator<Windowed<Bytes>, byte[]> sessions(TimedQuery query) {
    return new PagedIterator<>(this, pagesOf(query),
        entry -> new Windowed<>(Bytes.wrap(entry.key), new SessionWindow(entry.rank, entry.time)));
  }

  @Override
  public ReadOnlySessionStore<Bytes, byte[]> readOnly(IsolationLevel level) {
    checkIsolation(level);
    return this;
  }
}
