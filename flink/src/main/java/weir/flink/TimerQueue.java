package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import weir.jvm.Scan;
import weir.jvm.Verb;

/**
 * Flink's timers in one of Weir's queues. Flink looks at the head at every watermark, so the head
 * is kept here. A window also adds and removes each of its timers twice, once for its trigger and
 * once for its cleanup; those repetitions are not passed on.
 */
final class TimerQueue<K, N> extends ScannedQueue<TimerHeapInternalTimer<K, N>> {
  /** How much is known of the head. */
  private enum Head { UNKNOWN, NONE, TIME, TIMER }

  private final Keys<?> keys;
  private final int id;
  private final TypeSerializer<K> keySerializer;
  private final TypeSerializer<N> namespaceSerializer;
  private final boolean sharesKeyBytes;
  // A timer can be remembered only if nobody changes its key or namespace afterwards.
  private final boolean remembers;

  private Head known = Head.UNKNOWN;
  private long headTime;
  private TimerHeapInternalTimer<K, N> head;

  private TimerHeapInternalTimer<K, N> present;
  private TimerHeapInternalTimer<K, N> absent;

  TimerQueue(Keys<?> keys, int id, TimerSerializer<K, N> serializer, Supplier<Scan> scans) {
    super(scans);
    this.keys = keys;
    this.id = id;
    keySerializer = serializer.getKeySerializer();
    namespaceSerializer = serializer.getNamespaceSerializer();
    sharesKeyBytes = keySerializer == keys.serializer() && keySerializer.isImmutableType();
    remembers = keySerializer.isImmutableType() && namespaceSerializer.isImmutableType();
  }

  @Override
  public TimerHeapInternalTimer<K, N> peek() {
    if (known == Head.UNKNOWN || known == Head.TIME) {
      askForHead(Verb.GET);
    }
    return head;
  }

  @Override
  public TimerHeapInternalTimer<K, N> poll() {
    TimerHeapInternalTimer<K, N> first = peek();
    if (first != null) {
      askForHead(Verb.POP);
      present = null;
      absent = memoryOf(first);
    }
    return first;
  }

  private void askForHead(Verb verb) {
    forgetHead(Head.UNKNOWN);
    try {
      DataInputDeserializer reply = keys.spare().group(0).send(verb, id);
      if (reply != null) {
        headTime = reply.readLong();
        head = new TimerHeapInternalTimer<>(
            headTime, keySerializer.deserialize(reply), namespaceSerializer.deserialize(reply));
      }
      known = reply == null ? Head.NONE : Head.TIMER;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void forgetHead(Head stillKnown) {
    known = stillKnown;
    head = null;
  }

  /** Returns whether the head may have changed. */
  @Override
  public boolean add(TimerHeapInternalTimer<K, N> timer) {
    if (timer.equals(present)) {
      return false;
    }
    boolean mayLead = isEmpty() || timer.getTimestamp() <= headTime;
    send(Verb.ADD, timer);
    present = memoryOf(timer);
    absent = null;
    if (mayLead) {
      forgetHead(Head.TIME);
      headTime = timer.getTimestamp();
    }
    return mayLead;
  }

  /** Returns whether the head may have changed. */
  @Override
  public boolean remove(TimerHeapInternalTimer<K, N> timer) {
    if (timer.equals(absent) || isEmpty()) {
      return false;
    }
    send(Verb.REMOVE, timer);
    present = timer.equals(present) ? null : present;
    absent = memoryOf(timer);
    boolean mayHaveLed = timer.getTimestamp() == headTime;
    if (mayHaveLed) {
      forgetHead(Head.UNKNOWN);
    }
    return mayHaveLed;
  }

  private TimerHeapInternalTimer<K, N> memoryOf(TimerHeapInternalTimer<K, N> timer) {
    return remembers ? timer : null;
  }

  private void send(Verb verb, TimerHeapInternalTimer<K, N> timer) {
    K key = timer.getKey();
    try {
      Request request = sharesKeyBytes && keys.isCurrent(key)
          ? keys.current()
          : keys.spare().key(keys.groupOf(key), key, keySerializer);
      request.namespace(timer.getNamespace(), namespaceSerializer)
          .send(verb, id, timer.getTimestamp());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean isEmpty() {
    if (known == Head.UNKNOWN) {
      askForHead(Verb.GET);
    }
    return known == Head.NONE;
  }

  @Override
  TimerHeapInternalTimer<K, N> decode(Scan.Entry entry) throws IOException {
    return new TimerHeapInternalTimer<>(entry.time,
        keySerializer.deserialize(new DataInputDeserializer(entry.key)),
        namespaceSerializer.deserialize(new DataInputDeserializer(entry.namespace)));
  }
}
