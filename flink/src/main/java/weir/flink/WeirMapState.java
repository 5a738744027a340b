package weir.flink;

import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalMapState;
import weir.jvm.Verb;

/** A map from M to V. Each value is stored behind a flag that says whether it is null. */
final class WeirMapState<K, N, M, V> extends WeirState<K, N, Map<M, V>>
    implements InternalMapState<K, N, M, V> {
  private final MapSerializer<M, V> types;

  WeirMapState(Keys<K> keys, OpenState state) {
    super(keys, state);
    types = (MapSerializer<M, V>) serializer;
  }

  static <V> V readValue(DataInputDeserializer in, TypeSerializer<V> ofValue) throws IOException {
    return in.readBoolean() ? null : ofValue.deserialize(in);
  }

  static <V> void writeValue(V value, TypeSerializer<V> ofValue, DataOutputSerializer out)
      throws IOException {
    out.writeBoolean(value == null);
    if (value != null) {
      ofValue.serialize(value, out);
    }
  }

  private Request requestFor(M key) throws IOException {
    return request().mapKey(key, types.getKeySerializer());
  }

  @Override
  public V get(M key) throws IOException {
    DataInputDeserializer reply = requestFor(key).send(Verb.GET, id);
    return reply == null ? null : readValue(reply, types.getValueSerializer());
  }

  @Override
  public boolean contains(M key) throws IOException {
    return requestFor(key).send(Verb.GET, id) != null;
  }

  @Override
  public void put(M key, V value) throws IOException {
    Request request = requestFor(key);
    writeValue(admit(value), types.getValueSerializer(), request.payload());
    request.send(Verb.PUT, id);
  }

  @Override
  public void putAll(Map<M, V> map) throws IOException {
    if (map != null) {
      for (Map.Entry<M, V> entry : map.entrySet()) {
        put(entry.getKey(), entry.getValue());
      }
    }
  }

  @Override
  public void remove(M key) throws IOException {
    requestFor(key).send(Verb.REMOVE, id);
  }

  @Override
  public boolean isEmpty() throws IOException {
    return request().send(Verb.SCAN, id, 1) == null;
  }

  @Override
  public Iterator<Map.Entry<M, V>> iterator() throws IOException {
    return entries().iterator();
  }

  @Override
  public Iterable<Map.Entry<M, V>> entries() throws IOException {
    return view(entry -> entry);
  }

  @Override
  public Iterable<M> keys() throws IOException {
    return view(Map.Entry::getKey);
  }

  @Override
  public Iterable<V> values() throws IOException {
    return view(Map.Entry::getValue);
  }

  private <T> Iterable<T> view(Function<Map.Entry<M, V>, T> part) throws IOException {
    MapPages<M, V> pages = pages(request().scope(), keys.spare(), types);
    return () -> new MapIterator<>(pages.start(), part);
  }

  private MapPages<M, V> pages(Request.Copy scope, Request request, MapSerializer<M, V> ownTypes) {
    return new MapPages<>(() -> scope.enterScope(request), id, ownTypes, Lifetime.ENDLESS);
  }

  @Override
  byte[] query(Request request, TypeSerializer<Map<M, V>> ownSerializer) throws IOException {
    MapSerializer<M, V> ownTypes = (MapSerializer<M, V>) ownSerializer;
    Iterator<Map.Entry<M, V>> entries =
        new MapIterator<>(pages(request.scope(), request, ownTypes).start(), entry -> entry);
    if (!entries.hasNext()) {
      return null;
    }
    return KvStateSerializer.serializeMap(
        () -> entries, ownTypes.getKeySerializer(), ownTypes.getValueSerializer());
  }
}
