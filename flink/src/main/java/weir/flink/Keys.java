package weir.flink;

import static org.apache.flink.util.Preconditions.checkNotNull;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.InternalKeyContext;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;

/** Addresses requests to the task's current key, or to another. For the task's thread. */
final class Keys<K> {
  /** Weir is told the time after this many keys, so that a job with no checkpoints cleans up. */
  private static final int KEYS_PER_EXPIRY = 1 << 16;

  private final Store store;
  private final InternalKeyContext<K> context;
  private final TypeSerializer<K> serializer;
  private final TtlTimeProvider clock;
  private final Request current;
  private final Request spare;
  private long selections;
  private long serializedSelection = -1;

  Keys(Store store, InternalKeyContext<K> context, TypeSerializer<K> serializer,
      TtlTimeProvider clock) {
    this.store = store;
    this.context = context;
    this.serializer = serializer;
    this.clock = clock;
    current = new Request(store);
    spare = new Request(store);
  }

  void onKeySelected() {
    if (++selections % KEYS_PER_EXPIRY == 0) {
      store.expire(clock.currentTimestamp());
    }
  }

  /** Changes whenever a key is selected. */
  long selection() {
    return selections;
  }

  boolean isCurrent(Object key) {
    return key == context.getCurrentKey();
  }

  Request current() throws IOException {
    if (serializedSelection != selections) {
      K key = checkNotNull(context.getCurrentKey(), "Keyed state was used with no key set.");
      current.key(context.getCurrentKeyGroupIndex(), key, serializer);
      serializedSelection = selections;
    }
    return current;
  }

  /** A request whose key the caller sets. */
  Request spare() {
    return spare;
  }

  /** A request of the caller's own, which may be on any thread. */
  Request newRequest(K key, TypeSerializer<K> ownSerializer) throws IOException {
    return new Request(store).key(groupOf(key), key, ownSerializer);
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
