package weir.flink;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotExecutionType;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.SnapshotStrategyRunner;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.StateMigrationException;
import weir.jvm.NativeBackend;
import weir.jvm.Scan;

/** The keyed state and timers of one subtask. */
final class WeirKeyedStateBackend<K> extends KeyedBackendBase<K> {
  private final NativeBackend nativeBackend;
  private final SlotBudgets budgets;
  private final Watch<K> watch;
  private final Keys<K> keys;
  private final Catalog catalog;
  private final KeyListing<K> listing;
  private final Checkpointer checkpointer;
  private final Map<String, ScannedQueue<?>> queues = new HashMap<>();
  private final AtomicBoolean disposed = new AtomicBoolean();

  /** Takes over the restored backend and the budgets, unless it throws. */
  WeirKeyedStateBackend(StateBackend.KeyedStateBackendParameters<K> parameters,
      Restored<K> restored, SlotBudgets budgets, Settings settings)
      throws IOException, StateMigrationException {
    // Flink closes the registry in the parameters as soon as the restore is over.
    super(parameters, restored.keys().serializer(), settings.config, new CloseableRegistry(),
        new KeyContext<>(parameters.getKeyGroupRange(), parameters.getNumberOfKeyGroups()));
    this.budgets = budgets;
    nativeBackend = restored.backend();
    // Flink closes the backend from another thread when it cancels the task.
    cancelStreamRegistry.registerCloseable(nativeBackend::interrupt);
    DiskBrake brake = budgets.disk() == null
        ? null
        : new DiskBrake(nativeBackend, budgets.disk(), settings.deadline());
    watch = new Watch<>(
        parameters, keySerializer, nativeBackend, brake == null ? () -> 0 : brake::pausedNanos);
    keys = new Keys<>(nativeBackend, keyContext, keySerializer, ttlTimeProvider, watch);
    ((KeyContext<K>) keyContext).tell(keys);
    catalog = new Catalog(restored, userCodeClassLoader, ttlTimeProvider);
    listing = new KeyListing<>(nativeBackend, catalog, keySerializer);
    checkpointer = new Checkpointer(restored, catalog, keyGroupRange,
        parameters.getEnv().getTaskStateManager().createLocalRecoveryConfig());
    WeirMetrics metrics =
        WeirMetrics.register(parameters.getMetricGroup(), nativeBackend, budgets.memory());
    if (brake != null) {
      nativeBackend.beforeEachRequest(brake::onRequest);
      metrics.addLimit(budgets.disk(), brake);
    }
  }

  Keys<K> keys() {
    return keys;
  }

  @Override
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaceSerializer, StateDescriptor<S, V> descriptor,
      StateSnapshotTransformFactory<E> transforms) throws Exception {
    return createOrUpdateInternalState(namespaceSerializer, descriptor, transforms, false);
  }

  /** Flink's changelog opens a state {@code forReplay}, and the job may then open it again. */
  @Override
  @SuppressWarnings("unchecked")
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaceSerializer, StateDescriptor<S, V> descriptor,
      StateSnapshotTransformFactory<E> transforms, boolean forReplay) throws Exception {
    Layout layout = new Layout(new RegisteredKeyValueStateBackendMetaInfo<>(descriptor.getType(),
        descriptor.getName(), namespaceSerializer, descriptor.getSerializer()));
    return (I) newState(descriptor, forReplay
        ? openForReplay(layout)
        : catalog.open(layout, descriptor.getTtlConfig(), transforms));
  }

  /** Flink does not dispose of a backend whose replay fails, and would try again and again. */
  private OpenState openForReplay(Layout logged) throws IOException, StateMigrationException {
    try {
      OpenState state = catalog.openForReplay(logged);
      return state.usedBy(new Replay(logged, state.layout, ttlTimeProvider, this::dispose));
    } catch (IOException | StateMigrationException e) {
      dispose();
      throw e;
    }
  }

  /** The descriptor's type says what V is, which the compiler cannot know. */
  @SuppressWarnings({"unchecked", "rawtypes"})
  private State newState(StateDescriptor descriptor, OpenState state) {
    switch (descriptor.getType()) {
      case LIST:
        return new WeirListState(keys, state);
      case MAP:
        return new WeirMapState(keys, state);
      case REDUCING:
        return new WeirReducingState(
            keys, state, ((ReducingStateDescriptor) descriptor).getReduceFunction());
      case AGGREGATING:
        return new WeirAggregatingState(
            keys, state, ((AggregatingStateDescriptor) descriptor).getAggregateFunction());
      default:
        return new WeirValueState(keys, state, descriptor.getDefaultValue());
    }
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
    return create(name, serializer, false);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(
          String name, TypeSerializer<T> serializer, boolean forReplay) {
    try {
      Layout layout =
          new Layout(new RegisteredPriorityQueueStateBackendMetaInfo<>(name, serializer));
      if (forReplay) {
        return (ScannedQueue<T>) newQueue(name, openForReplay(layout));
      }
      // A second object would not know when the first one changes the head.
      if (!queues.containsKey(name)) {
        queues.put(name, newQueue(name, catalog.open(
            layout, StateTtlConfig.DISABLED, StateSnapshotTransformFactory.noTransform())));
      }
      return (ScannedQueue<T>) queues.get(name);
    } catch (IOException | StateMigrationException e) {
      throw new FlinkRuntimeException(e);
    }
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private ScannedQueue<?> newQueue(String name, OpenState queue) {
    Supplier<Scan> scans = () -> nativeBackend.scan(List.of(name), false);
    return queue.layout.kind.isTimers()
        ? new TimerQueue<>(keys, queue.id, (TimerSerializer<?, ?>) queue.layout.whole(), scans)
        : new ElementQueue(keys, queue.id, queue.layout.whole(), scans);
  }

  @Override
  public <N> Stream<K> getKeys(String state, N namespace) {
    return listing.keys(List.of(state), namespace);
  }

  /** Flink calls it from 2.1 on. */
  public <N> Stream<K> getKeys(List<String> states, N namespace) {
    return listing.keys(states, namespace);
  }

  @Override
  public <N> Stream<Tuple2<K, N>> getKeysAndNamespaces(String state) {
    return listing.keysAndNamespaces(state);
  }

  @Override
  public int numKeyValueStateEntries() {
    return Math.toIntExact(
        catalog.names().stream().flatMap(listing::keysAndNamespaces).count());
  }

  @Override
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(long checkpoint, long timestamp,
      CheckpointStreamFactory storage, CheckpointOptions options) throws Exception {
    // Flink would not release a cut that it cannot register.
    if (cancelStreamRegistry.isClosed()) {
      throw new IOException("The state backend is closed.");
    }
    RunnableFuture<SnapshotResult<KeyedStateHandle>> result = new SnapshotStrategyRunner<>(
            "Weir checkpoint", checkpointer, cancelStreamRegistry,
            SnapshotExecutionType.ASYNCHRONOUS)
        .snapshot(checkpoint, timestamp, storage, options);
    // Afterwards, so that this snapshot has what was written since the last, as RocksDB's would.
    nativeBackend.expire(ttlTimeProvider.currentTimestamp());
    watch.lookIfDue();
    return result;
  }

  @Override
  public SavepointResources<K> savepoint() throws Exception {
    return new SavepointResources<>(
        new CanonicalSavepoint<>(this, catalog, nativeBackend), SnapshotExecutionType.ASYNCHRONOUS);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {
    checkpointer.completed(checkpoint);
  }

  @Override
  public void notifyCheckpointAborted(long checkpoint) {
    checkpointer.aborted(checkpoint);
  }

  @Override
  public boolean isSafeToReuseKVState() {
    return true;
  }

  /** Flink asks from 2.2 on. */
  public String getBackendTypeIdentifier() {
    return "weir";
  }

  /** Need not wait for uploads: each holds its own files, and removes them when it ends. */
  @Override
  public void dispose() {
    if (!disposed.getAndSet(true)) {
      super.dispose();
      IOUtils.closeAllQuietly(watch::logStalls, nativeBackend, checkpointer::close, budgets);
    }
  }
}
