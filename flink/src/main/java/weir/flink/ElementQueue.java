package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import weir.jvm.Scan;
import weir.jvm.Verb;

/**
 * A queue of anything but timers, which Flink's interface allows and none of its operators uses.
 * Only within a key group do the bytes of such elements sort by priority, so each group has a map
 * whose keys they are.
 */
final class ElementQueue<T extends PriorityComparable<? super T> & Keyed<?>>
    extends ScannedQueue<T> {
  private final Keys<?> keys;
  private final int id;
  private final TypeSerializer<T> serializer;

  ElementQueue(Keys<?> keys, int id, TypeSerializer<T> serializer, Supplier<Scan> scans) {
    super(scans);
    this.keys = keys;
    this.id = id;
    this.serializer = serializer;
  }

  @Override
  public T peek() {
    T head = null;
    try {
      for (int group : keys.groups()) {
        DataInputDeserializer reply = keys.spare().group(group).send(Verb.SCAN, id, 1);
        T first = reply == null ? null : Pieces.read(reply, serializer);
        if (first != null && (head == null || first.comparePriorityTo(head) < 0)) {
          head = first;
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return head;
  }

  @Override
  public T poll() {
    T head = peek();
    if (head != null) {
      send(Verb.REMOVE, head);
    }
    return head;
  }

  @Override
  public boolean add(T element) {
    return changesHead(Verb.PUT, element);
  }

  @Override
  public boolean remove(T element) {
    return changesHead(Verb.REMOVE, element);
  }

  private boolean changesHead(Verb verb, T element) {
    T before = peek();
    send(verb, element);
    return !Objects.equals(before, peek());
  }

  private void send(Verb verb, T element) {
    try {
      keys.spare().group(keys.groupOf(element.getKey())).mapKey(element, serializer).send(verb, id);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean isEmpty() {
    return peek() == null;
  }

  @Override
  T decode(Scan.Entry entry) throws IOException {
    return serializer.deserialize(new DataInputDeserializer(entry.mapKey));
  }
}
