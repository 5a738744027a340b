package weir.kafka;

import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.processor.internals.StreamThread;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.internals.InMemoryKeyValueStore;

/** An iterator that holds nothing in native code: each page is a scan of its own. */
class PagedIterator<K> implements KeyValueIterator<K, byte[]> {
  interface Pages {
    /** Runs under the store's monitor. */
    Page next(int limit);

    /** Kafka's window and session stores end a scan when they close, where the others throw. */
    default boolean endsWithStore() {
      return true;
    }

    default void close() {}
  }

  /** Pages start short, as a scan may stop early, and then double. */
  private static final int FIRST_LIMIT = 32;
  private static final int LAST_LIMIT = 1024;
  /** Pages are empty while a store builds its index. A query must not starve its task meanwhile. */
  private static final long NANOS_FOR_OTHERS = 200_000;

  private final WeirStore store;
  private final Object opening;
  private final Pages pages;
  private final Function<Entry, K> keyOf;
  private Page page = new Page(List.of(), false);
  private int index;
  private int limit = FIRST_LIMIT;
  private boolean isClosed;

  PagedIterator(WeirStore store, Pages pages, Function<Entry, K> keyOf) {
    this.store = store;
    opening = store.opening();
    this.pages = pages;
    this.keyOf = keyOf;
  }

  /** Such a range is empty. Kafka's own store is asked for it, as that logs the usual warning. */
  static void warnIfInverted(Bytes first, Bytes last) {
    if (first != null && last != null && first != last && first.compareTo(last) > 0) {
      new InMemoryKeyValueStore("").range(first, last).close();
    }
  }

  @Override
  public final boolean hasNext() {
    if (!store.isStillIn(opening) && pages.endsWithStore()) {
      return false;
    }
    checkOpen();
    while (index == page.entries.size() && !page.isLast) {
      page = nextPage();
      index = 0;
      if (!page.entries.isEmpty()) {
        limit = Math.min(2 * limit, LAST_LIMIT);
      } else if (!page.isLast && !(Thread.currentThread() instanceof StreamThread)) {
        LockSupport.parkNanos(NANOS_FOR_OTHERS);
      }
    }
    return index < page.entries.size();
  }

  private void checkOpen() {
    if (!store.isStillIn(opening)) {
      throw new InvalidStateStoreException("Store " + store.name() + " has been closed");
    }
    if (isClosed) {
      throw new InvalidStateStoreException("An iterator of store " + store.name() + " is closed");
    }
  }

  private Page nextPage() {
    synchronized (store) {
      checkOpen();
      try {
        return pages.next(limit);
      } catch (Natives.Failure e) {
        throw store.fail(e);
      }
    }
  }

  @Override
  public final K peekNextKey() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return keyOf.apply(page.entries.get(index));
  }

  @Override
  public final KeyValue<K, byte[]> next() {
    return KeyValue.pair(peekNextKey(), page.entries.get(index++).value);
  }

  @Override
  public final void close() {
    isClosed = true;
    pages.close();
  }
}
