package weir.kafka;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Utils;

/** Things that are made for their first user, and closed after their last. */
final class SharedByKey<K, V extends AutoCloseable> {
  static final class Share<V> implements AutoCloseable {
    final V value;
    private final Runnable release;
    private final AtomicBoolean isReleased = new AtomicBoolean();

    private Share(V value, Runnable release) {
      this.value = value;
      this.release = release;
    }

    @Override
    public void close() {
      if (!isReleased.getAndSet(true)) {
        release.run();
      }
    }
  }

  private final Map<K, V> values = new HashMap<>();
  private final Map<K, Integer> users = new HashMap<>();

  synchronized Share<V> share(K key, Supplier<V> make) {
    V value = values.computeIfAbsent(key, unused -> make.get());
    users.merge(key, 1, Integer::sum);
    return new Share<>(value, () -> Utils.closeQuietly(release(key), "what Weir's stores share"));
  }

  /** Null while others use it. */
  private synchronized V release(K key) {
    boolean wasLast = users.compute(key, (unused, count) -> count == 1 ? null : count - 1) == null;
    return wasLast ? values.remove(key) : null;
  }
}
