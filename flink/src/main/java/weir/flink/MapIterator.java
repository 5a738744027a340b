package weir.flink;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.Function;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.function.SupplierWithException;
import weir.jvm.Verb;

/** Reads one map a page at a time, and yields a T for each entry. The current key may move on. */
final class MapIterator<M, V, T> implements Iterator<T> {
  private static final int PAGE_ENTRIES = 128;

  private final Request request;
  private final Request.Scope scope;
  private final int state;
  private final MapSerializer<M, V> types;
  private final Function<Map.Entry<M, V>, T> part;
  private final DataInputDeserializer in = new DataInputDeserializer();
  private final Deque<Entry> page = new ArrayDeque<>();
  private byte[] nextPageKey = {}; // Null after the last page.
  private Entry removable;

  MapIterator(Request request, Request.Scope scope, int state, MapSerializer<M, V> types,
      Function<Map.Entry<M, V>, T> part) {
    this.request = request;
    this.scope = scope;
    this.state = state;
    this.types = types;
    this.part = part;
  }

  @Override
  public boolean hasNext() {
    if (page.isEmpty() && nextPageKey != null) {
      unchecked(this::readPage);
    }
    return !page.isEmpty();
  }

  private Void readPage() throws IOException {
    DataInputDeserializer reply = requestFor(nextPageKey).send(Verb.SCAN, state, PAGE_ENTRIES);
    while (reply != null && reply.available() > 0) {
      page.add(new Entry(Pieces.read(reply), Pieces.read(reply)));
    }
    // A key followed by a zero byte is the lowest that sorts after it.
    byte[] last = page.size() < PAGE_ENTRIES ? null : page.getLast().keyBytes;
    nextPageKey = last == null ? null : Arrays.copyOf(last, last.length + 1);
    return null;
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    removable = page.remove();
    return part.apply(removable);
  }

  @Override
  public void remove() {
    checkState(removable != null, "remove() must follow next().");
    unchecked(() -> requestFor(removable.keyBytes).send(Verb.REMOVE, state));
    removable.removed = true;
    removable = null;
  }

  private Request requestFor(byte[] mapKey) throws IOException {
    return scope.enter(request).mapKey(mapKey, 0, mapKey.length);
  }

  private static <R> R unchecked(SupplierWithException<R, IOException> action) {
    try {
      return action.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Deserializes only what is asked for. */
  private final class Entry implements Map.Entry<M, V> {
    private final byte[] keyBytes;
    private byte[] valueBytes; // Null once `value` is set.
    private M key;
    private V value;
    private boolean removed;

    Entry(byte[] keyBytes, byte[] valueBytes) {
      this.keyBytes = keyBytes;
      this.valueBytes = valueBytes;
    }

    @Override
    public M getKey() {
      if (key == null) {
        in.setBuffer(keyBytes);
        key = unchecked(() -> types.getKeySerializer().deserialize(in));
      }
      return key;
    }

    @Override
    public V getValue() {
      if (valueBytes != null) {
        in.setBuffer(valueBytes);
        value = unchecked(() -> WeirMapState.readValue(in, types.getValueSerializer()));
        valueBytes = null;
      }
      return value;
    }

    @Override
    public V setValue(V newValue) {
      checkState(!removed, "The entry was removed.");
      V oldValue = getValue();
      unchecked(() -> {
        WeirMapState.writeValue(
            newValue, types.getValueSerializer(), requestFor(keyBytes).payload());
        return request.send(Verb.PUT, state);
      });
      value = newValue;
      return oldValue;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Map.Entry
          && Objects.equals(getKey(), ((Map.Entry<?, ?>) other).getKey())
          && Objects.equals(getValue(), ((Map.Entry<?, ?>) other).getValue());
    }

    @Override
    public int hashCode() {
      return Objects.hashCode(getKey()) ^ Objects.hashCode(getValue());
    }

    @Override
    public String toString() {
      return getKey() + "=" + getValue();
    }
  }
}
