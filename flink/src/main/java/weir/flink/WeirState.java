package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.queryablestate.client.state.serialization.KvStateSerializer;
import org.apache.flink.runtime.state.internal.InternalKvState;
import weir.jvm.Verb;

/** What all kinds of keyed state have in common. */
abstract class WeirState<K, N, V> implements InternalKvState<K, N, V> {
  final Keys<K> keys;
  final int id;
  final TypeSerializer<N> namespaceSerializer;
  final TypeSerializer<V> serializer;
  private final Layout shown;
  private final Replay replay;
  private N namespace;

  @SuppressWarnings("unchecked")
  WeirState(Keys<K> keys, OpenState state) {
    this.keys = keys;
    id = state.id;
    namespaceSerializer = (TypeSerializer<N>) state.layout.namespace();
    serializer = (TypeSerializer<V>) state.layout.whole();
    replay = state.replay;
    shown = replay == null ? state.layout : replay.log;
  }

  /** Each value, list element and map value that is written passes through here. */
  @SuppressWarnings("unchecked")
  final <T> T admit(T value) throws IOException {
    return replay == null || value == null ? value : (T) replay.admit(value);
  }

  /** A request for the current key and namespace. */
  final Request request() throws IOException {
    return requestIn(namespace);
  }

  final Request requestIn(N otherNamespace) throws IOException {
    return keys.current().namespace(otherNamespace, namespaceSerializer);
  }

  /** The state at the request's key and namespace as queryable state sends it, or null. */
  abstract byte[] query(Request request, TypeSerializer<V> ownSerializer) throws IOException;

  @Override
  public final byte[] getSerializedValue(byte[] keyAndNamespace, TypeSerializer<K> ownKeySerializer,
      TypeSerializer<N> ownNamespaceSerializer, TypeSerializer<V> ownSerializer)
      throws IOException {
    Tuple2<K, N> scope = KvStateSerializer.deserializeKeyAndNamespace(
        keyAndNamespace, ownKeySerializer, ownNamespaceSerializer);
    Request request = keys.newRequest(scope.f0, ownKeySerializer);
    return query(request.namespace(scope.f1, ownNamespaceSerializer), ownSerializer);
  }

  @Override
  public final void clear() {
    try {
      request().send(Verb.CLEAR, id);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public final void setCurrentNamespace(N current) {
    namespace = current;
  }

  @Override
  public final TypeSerializer<K> getKeySerializer() {
    return keys.serializer();
  }

  @Override
  @SuppressWarnings("unchecked")
  public final TypeSerializer<N> getNamespaceSerializer() {
    return (TypeSerializer<N>) shown.namespace();
  }

  @Override
  @SuppressWarnings("unchecked")
  public final TypeSerializer<V> getValueSerializer() {
    return (TypeSerializer<V>) shown.whole();
  }

  @Override
  public final StateIncrementalVisitor<K, N, V> getStateIncrementalVisitor(int size) {
    throw new UnsupportedOperationException("Weir removes expired entries when it compacts.");
  }
}
