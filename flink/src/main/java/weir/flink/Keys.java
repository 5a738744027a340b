package weir.flink;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import weir.jvm.NativeBackend;

/** Addresses requests to the task's current key, or to another. For the task's thread. */
final class Keys<K> {
  /** Weir is told the time after this many keys, so that a job with no checkpoints cleans up. */
  private static final int KEYS_PER_EXPIRY = 1 << 16;

  private final NativeBackend backend;
  private final InternalKeyContext<K> context;
  private final TypeSerializer<K> serializer;
  private final TtlTimeProvider clock;
  private final Watch<K> watch;
  private final Request current;
  private final Request spare;
  private long selections;
  private int keysUntilSample = 1;
  private boolean hasKey;

  Keys(NativeBackend backend, InternalKeyContext<K> context, TypeSerializer<K> serializer,
      TtlTimeProvider clock, Watch<K> watch) {
    this.backend = backend;
    this.context = context;
    this.serializer = serializer;
    this.clock = clock;
    this.watch = watch;
    current = new Request(backend);
    spare = new Request(backend);
  }

  /** Serializes the key at once, because the job may change the object that it is. */
  void onKeySelected() {
    hasKey = false;
    K key = context.getCurrentKey();
    if (key != null) {
      try {
        current.key(context.getCurrentKeyGroupIndex(), key, serializer);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      hasKey = true;
      count(key);
    }
  }

  void count(K key) {
    if (--keysUntilSample == 0) {
      keysUntilSample = watch.sample(key);
    }
    // Whoever goes through a listing of keys expects to find their entries, even expired ones.
    if (++selections % KEYS_PER_EXPIRY == 0 && !backend.isBeingScanned()) {
      backend.expire(clock.currentTimestamp());
    }
  }

  boolean isCurrent(Object key) {
    return hasKey && key == context.getCurrentKey();
  }

  Request current() {
    checkState(hasKey, "Keyed state was used with no key set.");
    return current;
  }

  /** A request whose key the caller sets. */
  Request spare() {
    return spare;
  }

  /** A request of the caller's own, which may be on any thread. */
  Request newRequest() {
    return new Request(backend);
  }

  Request newRequest(K key, TypeSerializer<K> ownSerializer) throws IOException {
    return newRequest().key(groupOf(key), key, ownSerializer);
  }

  KeyGroupRange groups() {
    return context.getKeyGroupRange();
  }

  int groupOf(Object key) {
    return KeyGroupRangeAssignment.assignToKeyGroup(key, context.getNumberOfKeyGroups());
  }

  TypeSerializer<K> serializer() {
    return serializer;
  }
}
