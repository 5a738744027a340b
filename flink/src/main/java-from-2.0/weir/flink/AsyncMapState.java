package weir.flink;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.v2.internal.InternalMapState;
import weir.jvm.Verb;

final class AsyncMapState<K, N, M, V> extends AsyncState<K, N, V>
    implements InternalMapState<K, N, M, V> {
  /** Each page waits for a batch, so pages double in length while they are smaller than this. */
  private static final int PAGE_BYTES = 256 << 10;

  private final MapSerializer<M, Object> types;

  @SuppressWarnings("unchecked")
  AsyncMapState(Setup<K, N> setup) {
    super(setup);
    types = (MapSerializer<M, Object>) setup.opened.serializer;
  }

  private Request requestFor(M key) throws IOException {
    return request().mapKey(key, types.getKeySerializer());
  }

  @Override
  public StateFuture<V> asyncGet(M key) {
    return later(() -> read(requestFor(key), this::valueIn));
  }

  @Override
  public V get(M key) {
    return now(() -> read(requestFor(key), this::valueIn));
  }

  private V valueIn(DataInputDeserializer reply, Request.Copy entry) throws IOException {
    Object stored =
        reply == null ? null : WeirMapState.readValue(reply, types.getValueSerializer());
    Object left = lifetime.afterRead(stored);
    if (left != stored) {
      Request request = requestAt(entry);
      request.send(MapPages.prepareWrite(request, left, types, lifetime), id);
    }
    return lifetime.shown(stored, left);
  }

  @Override
  public StateFuture<Boolean> asyncContains(M key) {
    return later(() -> read(requestFor(key), this::isIn));
  }

  @Override
  public boolean contains(M key) {
    return now(() -> read(requestFor(key), this::isIn));
  }

  private boolean isIn(DataInputDeserializer reply, Request.Copy entry) throws IOException {
    return lifetime.isLimited() ? valueIn(reply, entry) != null : reply != null;
  }

  /** Flink's interface has a null remove the entry here, and only here. */
  @Override
  public StateFuture<Void> asyncPut(M key, V value) {
    return value == null ? asyncRemove(key) : later(() -> store(key, value));
  }

  @Override
  public void put(M key, V value) {
    now(() -> store(key, value));
  }

  private Operation<Void> store(M key, V value) throws IOException {
    Request request = requestFor(key);
    return write(request, MapPages.prepareWrite(request, lifetime.stored(value), types, lifetime));
  }

  @Override
  public StateFuture<Void> asyncPutAll(Map<M, V> map) {
    return allLater(() -> storeAll(map));
  }

  @Override
  public void putAll(Map<M, V> map) {
    allNow(() -> storeAll(map));
  }

  private List<Operation<Void>> storeAll(Map<M, V> map) throws IOException {
    List<Operation<Void>> writes = new ArrayList<>();
    if (map != null) {
      for (Map.Entry<M, V> entry : map.entrySet()) {
        writes.add(store(entry.getKey(), entry.getValue()));
      }
    }
    return writes;
  }

  @Override
  public StateFuture<Void> asyncRemove(M key) {
    return later(() -> write(requestFor(key), Verb.REMOVE));
  }

  @Override
  public void remove(M key) {
    now(() -> write(requestFor(key), Verb.REMOVE));
  }

  @Override
  public StateFuture<Boolean> asyncIsEmpty() {
    return later(this::glance);
  }

  @Override
  public boolean isEmpty() {
    return now(this::glance);
  }

  private Operation<Boolean> glance() throws IOException {
    return new Scope(lifetime.forGlances()).scan(new byte[0], 1, page -> page.entries.isEmpty());
  }

  @Override
  public StateFuture<StateIterator<Map.Entry<M, V>>> asyncEntries() {
    return asyncView(entry -> entry);
  }

  @Override
  public StateFuture<StateIterator<M>> asyncKeys() {
    return asyncView(Map.Entry::getKey);
  }

  @Override
  public StateFuture<StateIterator<V>> asyncValues() {
    return asyncView(Map.Entry::getValue);
  }

  private <T> StateFuture<StateIterator<T>> asyncView(Function<Map.Entry<M, V>, T> part) {
    return later(() -> new Scope(lifetime).load(new byte[0], MapPages.PAGE_ENTRIES, part));
  }

  @Override
  public Iterator<Map.Entry<M, V>> iterator() {
    return entries().iterator();
  }

  @Override
  public Iterable<Map.Entry<M, V>> entries() {
    return view(entry -> entry);
  }

  @Override
  public Iterable<M> keys() {
    return view(Map.Entry::getKey);
  }

  @Override
  public Iterable<V> values() {
    return view(Map.Entry::getValue);
  }

  private <T> Iterable<T> view(Function<Map.Entry<M, V>, T> part) {
    Scope scope = make(() -> new Scope(lifetime));
    return () -> now(() ->
        scope.scan(new byte[0], MapPages.PAGE_ENTRIES, page -> new MapIterator<>(page, part)));
  }

  /** The map that was current when a scan began. */
  private final class Scope {
    private final Operation.Sequence sequence = requests.sequence();
    private final Request.Copy map = request().scope();
    private final MapPages<M, V> pages;

    Scope(Lifetime rules) throws IOException {
      pages = new MapPages<>(() -> {
        requests.catchUp(sequence);
        return requestAt(map);
      }, id, types, rules);
    }

    <T> Operation<T> scan(byte[] from, int wanted, Function<MapPages<M, V>.Page, T> result)
        throws IOException {
      return new Operation<>(sequence, requestAt(map).mapKey(from, 0, from.length).copy(),
          Verb.SCAN, id, wanted, lifetime.isLimited(),
          (reply, start) -> result.apply(pages.from(reply, wanted)));
    }

    <T> Operation<StateIterator<T>> load(byte[] from, int wanted, Function<Map.Entry<M, V>, T> part)
        throws IOException {
      return scan(from, wanted, page -> {
        List<T> elements = new ArrayList<>(page.entries.size());
        page.entries.forEach(entry -> elements.add(part.apply(entry)));
        byte[] next = page.nextKey;
        int more = page.bytes < PAGE_BYTES && elements.size() == wanted ? 2 * wanted : wanted;
        return iterate(elements, next == null ? null : () -> make(() -> load(next, more, part)));
      });
    }
  }
}
