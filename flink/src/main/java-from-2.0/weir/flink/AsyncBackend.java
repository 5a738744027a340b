package weir.flink;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.asyncprocessing.StateExecutor;
import org.apache.flink.runtime.asyncprocessing.StateRequestHandler;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.v2.StateDescriptorUtils;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;

/**
 * Serves State V2 in batches. Opening, timers and checkpoints are those of State V1, so both store
 * the same bytes, and either restores what the other wrote.
 */
final class AsyncBackend<K> implements AsyncKeyedStateBackend<K> {
  private final WeirKeyedStateBackend<K> backend;
  private final AsyncRequests<K> requests;
  private final ExecutionConfig config;
  private final TtlTimeProvider clock;
  private final Map<String, State> states = new HashMap<>();

  AsyncBackend(
      WeirKeyedStateBackend<K> backend, StateBackend.KeyedStateBackendParameters<K> parameters) {
    this.backend = backend;
    requests = new AsyncRequests<>(
        backend.keys(), new Batches(backend.keys(), parameters.getMetricGroup().addGroup("weir")));
    config = parameters.getEnv().getExecutionConfig();
    clock = parameters.getTtlTimeProvider();
  }

  @Override
  public StateExecutor createStateExecutor() {
    return requests;
  }

  @Override
  public void setup(StateRequestHandler handler) {
    requests.setup(handler);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <N, S extends State, V> S getOrCreateKeyedState(N defaultNamespace,
      TypeSerializer<N> namespaceSerializer,
      org.apache.flink.api.common.state.v2.StateDescriptor<V> descriptor) throws Exception {
    String name = descriptor.getStateId();
    if (!states.containsKey(name)) {
      states.put(name, createStateInternal(defaultNamespace, namespaceSerializer, descriptor));
    }
    return (S) states.get(name);
  }

  /** The descriptor's type says what V is, which the compiler cannot know. */
  @Override
  @SuppressWarnings({"unchecked", "rawtypes"})
  public <N, S extends InternalKeyedState, V> S createStateInternal(N defaultNamespace,
      TypeSerializer<N> namespaceSerializer,
      org.apache.flink.api.common.state.v2.StateDescriptor<V> descriptor) throws Exception {
    descriptor.initializeSerializerUnlessSet(config);
    Lifetime lifetime = Lifetime.of(descriptor.getTtlConfig(), clock);
    StateDescriptor stored = storedAs(StateDescriptorUtils.transformFromV2ToV1(descriptor),
        lifetime.serializer(descriptor.getSerializer()));
    if (lifetime.isLimited()) {
      stored.enableTimeToLive(descriptor.getTtlConfig());
    }
    AsyncState.Setup<K, N> setup = new AsyncState.Setup<>(requests, defaultNamespace,
        (WeirState) backend.createOrUpdateInternalState(namespaceSerializer, stored), lifetime);
    switch (stored.getType()) {
      case LIST:
        return (S) new AsyncListState(setup);
      case MAP:
        return (S) new AsyncMapState(setup);
      case REDUCING:
        return (S) new AsyncSingleValueState.Reducing(setup,
            ((ReducingStateDescriptor) stored).getReduceFunction(), descriptor.getSerializer());
      case AGGREGATING:
        return (S) new AsyncSingleValueState.Aggregating(
            setup, ((AggregatingStateDescriptor) stored).getAggregateFunction());
      default:
        return (S) new AsyncSingleValueState.Value(setup);
    }
  }

  /** The same state with another serializer for its values. */
  @SuppressWarnings({"unchecked", "rawtypes"})
  private static StateDescriptor storedAs(StateDescriptor state, TypeSerializer<Object> ofValue) {
    String name = state.getName();
    switch (state.getType()) {
      case LIST:
        return new ListStateDescriptor(name, ofValue);
      case MAP:
        return new MapStateDescriptor(
            name, ((MapStateDescriptor) state).getKeySerializer(), ofValue);
      case REDUCING:
        return new ReducingStateDescriptor(
            name, ((ReducingStateDescriptor) state).getReduceFunction(), ofValue);
      case AGGREGATING:
        return new AggregatingStateDescriptor(
            name, ((AggregatingStateDescriptor) state).getAggregateFunction(), ofValue);
      default:
        return new ValueStateDescriptor(name, ofValue);
    }
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
    return backend.create(name, serializer);
  }

  @Override
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(long checkpoint, long timestamp,
      CheckpointStreamFactory storage, CheckpointOptions options) throws Exception {
    requests.checkHealth();
    return backend.snapshot(checkpoint, timestamp, storage, options);
  }

  @Override
  public boolean requiresLegacySynchronousTimerSnapshots(SnapshotType type) {
    return backend.requiresLegacySynchronousTimerSnapshots(type);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    backend.notifyCheckpointComplete(checkpoint);
  }

  @Override
  public void notifyCheckpointAborted(long checkpoint) {
    backend.notifyCheckpointAborted(checkpoint);
  }

  @Override
  public void notifyCheckpointSubsumed(long checkpoint) throws Exception {
    backend.notifyCheckpointSubsumed(checkpoint);
  }

  @Override
  public KeyGroupRange getKeyGroupRange() {
    return backend.getKeyGroupRange();
  }

  @Override
  public boolean isSafeToReuseKVState() {
    return backend.isSafeToReuseKVState();
  }

  /** Flink asks from 2.2 on. */
  public String getBackendTypeIdentifier() {
    return backend.getBackendTypeIdentifier();
  }

  @Override
  public void close() throws IOException {
    backend.close();
  }

  @Override
  public void dispose() {
    backend.dispose();
  }
}
