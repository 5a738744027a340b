package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;

/**
 * Flink's timers in one of Weir's queues. Flink looks at the head at every watermark, so the head
 * is kept here. A window also adds its timer twice for each record, and removes it after it has
 * fired; neither repetition is passed on.
 */
final class TimerQueue<K, N> extends ScannedQueue<TimerHeapInternalTimer<K, N>> {
  /** How much is known of the head. */
  private enum Head { UNKNOWN, NONE, TIME, TIMER }

  private final Keys<?> keys;
  private final int id;
  private final TypeSerializer<K> keySerializer;
  private final TypeSerializer<N> namespaceSerializer;
  // A timer can be remembered only if nobody changes its namespace afterwards.
  private final boolean remembers;

  private Head known = Head.UNKNOWN;
  private long headTime;
  private TimerHeapInternalTimer<K, N> head;

  private TimerHeapInternalTimer<K, N> justPolled;
  private TimerHeapInternalTimer<K, N> justAdded;
  // The next record may reuse the object that is the key.
  private long selectionOfJustAdded;

  TimerQueue(Keys<?> keys, int id, TimerSerializer<K, N> serializer, Supplier<Scan> scans) {
    super(scans);
    this.keys = keys;
    this.id = id;
    keySerializer = serializer.getKeySerializer();
    namespaceSerializer = serializer.getNamespaceSerializer();
    remembers = namespaceSerializer.isImmutableType();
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
      justAdded = null;
      justPolled = remembers ? first : null;
    }
    return first;
  }

  private void askForHead(Verb verb) {
    forgetHead(Head.UNKNOWN);
    try {
      DataInputDeserializer reply = keys.spare().send(verb, id);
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
    if (selectionOfJustAdded == keys.selection() && timer.equals(justAdded)) {
      return false;
    }
    boolean mayLead = isEmpty() || timer.getTimestamp() <= headTime;
    send(Verb.ADD, timer);
    justPolled = null;
    justAdded = remembers && keys.isCurrent(timer.getKey()) ? timer : null;
    selectionOfJustAdded = keys.selection();
    if (mayLead) {
      forgetHead(Head.TIME);
      headTime = timer.getTimestamp();
    }
    return mayLead;
  }

  /** Returns whether the head may have changed. */
  @Override
  public boolean remove(TimerHeapInternalTimer<K, N> timer) {
    if (timer.equals(justPolled) || isEmpty()) {
      return false;
    }
    send(Verb.REMOVE, timer);
    justAdded = null;
    boolean mayHaveLed = timer.getTimestamp() == headTime;
    if (mayHaveLed) {
      forgetHead(Head.UNKNOWN);
    }
    return mayHaveLed;
  }

  private void send(Verb verb, TimerHeapInternalTimer<K, N> timer) {
    K key = timer.getKey();
    try {
      Request request = keys.isCurrent(key) && keys.serializer() == keySerializer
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
