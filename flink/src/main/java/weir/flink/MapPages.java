package weir.flink;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.util.function.SupplierWithException;
import weir.jvm.Verb;

/** Reads one map a page at a time. The current key may move on. */
final class MapPages<M, V> {
  static final int PAGE_ENTRIES = 128;

  private final SupplierWithException<Request, IOException> scope;
  private final int state;
  private final MapSerializer<M, Object> types;
  private final Lifetime lifetime;
  private final DataInputDeserializer in = new DataInputDeserializer();

  /** The scope yields a request for the map's key and namespace. */
  @SuppressWarnings("unchecked")
  MapPages(SupplierWithException<Request, IOException> scope, int state, MapSerializer<M, ?> types,
      Lifetime lifetime) {
    this.scope = scope;
    this.state = state;
    this.types = (MapSerializer<M, Object>) types;
    this.lifetime = lifetime;
  }

  final class Page {
    final List<Entry> entries = new ArrayList<>();
    /** Null after the last page. */
    byte[] nextKey = {};
    int bytes;

    /** It is empty only if it is the last. */
    Page next() {
      return unchecked(() -> from(scan(nextKey), PAGE_ENTRIES));
    }
  }

  /** An empty page that comes before the first. */
  Page start() {
    return new Page();
  }

  /** The page in the reply to a scan, or a later one if all of its entries have expired. */
  Page from(DataInputDeserializer reply, int wanted) throws IOException {
    Page page = decode(reply, wanted);
    while (page.entries.isEmpty() && page.nextKey != null) {
      page = decode(scan(page.nextKey), PAGE_ENTRIES);
    }
    return page;
  }

  private DataInputDeserializer scan(byte[] from) throws IOException {
    return requestFor(from).send(Verb.SCAN, state, PAGE_ENTRIES);
  }

  private Page decode(DataInputDeserializer reply, int wanted) throws IOException {
    Page page = new Page();
    page.bytes = reply == null ? 0 : reply.available();
    while (reply != null && reply.available() > 0) {
      page.entries.add(new Entry(Pieces.read(reply), Pieces.read(reply)));
    }
    // A key followed by a zero byte is the lowest that sorts after it.
    byte[] last = page.entries.size() < wanted ? null : page.entries.get(wanted - 1).keyBytes;
    page.nextKey = last == null ? null : Arrays.copyOf(last, last.length + 1);
    if (lifetime.isLimited()) {
      page.entries.removeIf(entry -> entry.getValue() == null);
    }
    return page;
  }

  private Request requestFor(byte[] mapKey) throws IOException {
    return scope.get().mapKey(mapKey, 0, mapKey.length);
  }

  private static <R> R unchecked(SupplierWithException<R, IOException> action) {
    try {
      return action.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Deserializes only what is asked for. */
  final class Entry implements Map.Entry<M, V> {
    private final byte[] keyBytes;
    private byte[] valueBytes; // Null once `value` is set.
    private M key;
    private V value;
    private boolean removed;

    private Entry(byte[] keyBytes, byte[] valueBytes) {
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
        Object stored = unchecked(() -> WeirMapState.readValue(in, types.getValueSerializer()));
        Object left = lifetime.afterRead(stored);
        if (left != stored) {
          write(left);
        }
        value = lifetime.shown(stored, left);
        valueBytes = null;
      }
      return value;
    }

    @Override
    public V setValue(V newValue) {
      checkState(!removed, "The entry was removed.");
      V oldValue = getValue();
      write(lifetime.stored(newValue));
      value = newValue;
      return oldValue;
    }

    private void write(Object stored) {
      unchecked(() -> {
        Request request = requestFor(keyBytes);
        return request.send(prepareWrite(request, stored, types, lifetime), state);
      });
    }

    void remove() {
      unchecked(() -> requestFor(keyBytes).send(Verb.REMOVE, state));
      removed = true;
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

  /** Returns the verb to send the request with. A null has no timestamp, so a TTL removes it. */
  static Verb prepareWrite(Request request, Object stored, MapSerializer<?, Object> types,
      Lifetime lifetime) throws IOException {
    if (stored == null && lifetime.isLimited()) {
      return Verb.REMOVE;
    }
    WeirMapState.writeValue(stored, types.getValueSerializer(), request.payload());
    return Verb.PUT;
  }
}
