package weir.flink;

import java.io.IOException;
import java.util.Map;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.state.StateFutureUtils;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.internal.InternalMapState;
import org.apache.flink.runtime.state.v2.StateDescriptorUtils;
import org.apache.flink.runtime.state.v2.adaptor.AsyncKeyedStateBackendAdaptor;
import org.apache.flink.runtime.state.v2.adaptor.MapStateAdaptor;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;

/** Serves State V2. Flink's own adaptor drops a state's TTL, and never closes the backend. */
final class AsyncAdaptor<K> extends AsyncKeyedStateBackendAdaptor<K> {
  private final AbstractKeyedStateBackend<K> backend;

  AsyncAdaptor(AbstractKeyedStateBackend<K> backend) {
    super(backend);
    this.backend = backend;
  }

  @Override
  @SuppressWarnings({"unchecked", "rawtypes"})
  public <N, S extends InternalKeyedState, V> S createStateInternal(N namespace,
      TypeSerializer<N> namespaceSerializer, StateDescriptor<V> descriptor) throws Exception {
    if (descriptor.getTtlConfig().isEnabled()) {
      var withTtl = StateDescriptorUtils.transformFromV2ToV1(descriptor);
      withTtl.enableTimeToLive(descriptor.getTtlConfig());
      // The backend keeps states by name, so this is also the one that Flink's adaptor gets.
      State state = backend.getPartitionedState(namespace, namespaceSerializer, withTtl);
      if (state instanceof InternalMapState) {
        return (S) new ExpiringMap<>((InternalMapState) state);
      }
    }
    return super.createStateInternal(namespace, namespaceSerializer, descriptor);
  }

  @Override
  public void close() throws IOException {
    backend.close();
  }

  @Override
  public void dispose() {
    backend.dispose();
  }

  /** Under a TTL, State V2 takes a null for no entry, while State V1 would serialize it. */
  private static final class ExpiringMap<K, N, M, V> extends MapStateAdaptor<K, N, M, V> {
    ExpiringMap(InternalMapState<K, N, M, V> map) {
      super(map);
    }

    @Override
    public void put(M key, V value) {
      if (value == null) {
        remove(key);
      } else {
        super.put(key, value);
      }
    }

    @Override
    public void putAll(Map<M, V> map) {
      map.forEach(this::put);
    }

    @Override
    public StateFuture<Void> asyncPut(M key, V value) {
      put(key, value);
      return StateFutureUtils.completedVoidFuture();
    }

    @Override
    public StateFuture<Void> asyncPutAll(Map<M, V> map) {
      putAll(map);
      return StateFutureUtils.completedVoidFuture();
    }
  }
}
