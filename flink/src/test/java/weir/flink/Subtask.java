package weir.flink;

import static org.apache.flink.configuration.StateChangelogOptions.ENABLE_STATE_CHANGE_LOG;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.LocalSnapshotDirectoryProviderImpl;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.Snapshotable;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.TestTaskStateManager;
import org.apache.flink.runtime.state.filesystem.FsCheckpointStreamFactory;
import org.apache.flink.runtime.state.memory.MemCheckpointStreamFactory;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.util.TestingTaskManagerRuntimeInfo;
import org.apache.flink.state.common.ChangelogMaterializationMetricGroup;
import org.apache.flink.state.common.PeriodicMaterializationManager;
import org.apache.flink.state.common.PeriodicMaterializationManager.MaterializationTarget;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.concurrent.Executors;
import org.apache.flink.util.concurrent.FutureUtils;

/** A keyed backend with String keys, in the surroundings that a task would give it. */
public final class Subtask implements Closeable {
  /** On 1.20, Flink takes a TTL that is switched on or off for an incompatible serializer. */
  public static final boolean FLINK_SWITCHES_TTLS = Line.IS_FLINK_2;
  static final int GROUPS = 128;

  /** How to open one. */
  public static final class Builder {
    private final StateBackend type;
    private final Path folder;
    private URI storage;
    private int keyGroups = GROUPS;
    private KeyGroupRange range = KeyGroupRange.of(0, GROUPS - 1);
    private long memory = 8 << 20;
    private TtlTimeProvider clock = TtlTimeProvider.DEFAULT;
    private TypeSerializer<?> keys = StringSerializer.INSTANCE;
    private boolean logsChanges;
    private boolean async;
    private boolean inline;
    private boolean compresses;
    private CloseableRegistry cancellation = new CloseableRegistry();
    private LocalRecoveryConfig local = LocalRecoveryConfig.BACKUP_AND_RECOVERY_DISABLED;

    /** Working files go in {@code folder}/work, and checkpoints in {@code folder}/storage. */
    public Builder(StateBackend type, Path folder) {
      this.type = type;
      this.folder = folder;
      storage = folder.resolve("storage").toUri();
    }

    Builder storage(URI place) {
      storage = place;
      return this;
    }

    Builder groups(int count, KeyGroupRange own) {
      keyGroups = count;
      range = own;
      return this;
    }

    public Builder instance(int index, int parallelism) {
      return groups(GROUPS,
          KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(GROUPS, parallelism, index));
    }

    public Builder memory(long bytes) {
      memory = bytes;
      return this;
    }

    Builder clock(TtlTimeProvider time) {
      clock = time;
      return this;
    }

    /** Keys of another type than String are set with {@link Subtask#select}. */
    Builder keys(TypeSerializer<?> serializer) {
      keys = serializer;
      return this;
    }

    Builder changelog(boolean enabled) {
      logsChanges = enabled;
      return this;
    }

    Builder async() {
      async = true;
      return this;
    }

    /** Handles then hold the bytes of their files. */
    Builder inline() {
      inline = true;
      return this;
    }

    Builder compression(boolean enabled) {
      compresses = enabled;
      return this;
    }

    /** Closing it cancels the restore. */
    Builder cancellation(CloseableRegistry registry) {
      cancellation = registry;
      return this;
    }

    Builder localRecovery() {
      local = LocalRecoveryConfig.backupAndRecoveryEnabled(new LocalSnapshotDirectoryProviderImpl(
          folder.resolve("local").toFile(), new JobID(), new JobVertexID(), 0));
      return this;
    }

    public Subtask open(KeyedStateHandle... handles) throws Exception {
      return new Subtask(this, handles);
    }
  }

  final CheckpointableKeyedStateBackend<String> backend;
  /** If the builder asked for State V2, it takes the place of the other. */
  @SuppressWarnings("rawtypes") // On Flink 1.20 it has no parameter.
  final AsyncKeyedStateBackend async;
  final Map<String, Gauge<?>> gauges = new ConcurrentHashMap<>();
  private final int keyGroups;
  private final MockEnvironment env;
  private final CheckpointStreamFactory storage;
  private InternalPriorityQueue<?> timers;
  private long lastSaved;

  static Builder weir(Path folder) {
    return new Builder(new WeirStateBackend(), folder);
  }

  /** The type is "weir", "heap", "forst", "rocksdb", or "rocksdb-full" for full checkpoints. */
  static Builder of(String type, Path folder) throws Exception {
    Configuration config = Configuration.fromMap(Map.of(
        "state.backend.type", type.equals("heap") ? "hashmap" : type.replace("-full", ""),
        "execution.checkpointing.incremental", String.valueOf(!type.endsWith("-full"))));
    return type.equals("weir") ? weir(folder) : new Builder(
        StateBackendLoader.loadStateBackendFromConfig(config, Subtask.class.getClassLoader(), null),
        folder);
  }

  static Builder weir(Path folder, Map<String, String> options) {
    return new Builder(
        new WeirStateBackend().configure(Configuration.fromMap(options), null), folder);
  }

  static StateBackend withChangelog(StateBackend type) throws Exception {
    Configuration config = new Configuration().set(ENABLE_STATE_CHANGE_LOG, true);
    return StateBackendLoader.fromApplicationOrConfigOrDefault(
        type, config, config, Subtask.class.getClassLoader(), null);
  }

  /** The job manager's copy of a handle, in which no file is a placeholder. */
  static KeyedStateHandle registered(KeyedStateHandle handle, SharedStateRegistry registry)
      throws Exception {
    KeyedStateHandle copy = InstantiationUtil.clone(handle);
    copy.registerSharedStates(registry, 0);
    return copy;
  }

  /** The job's classes are those of the thread's context. */
  @SuppressWarnings("unchecked")
  private Subtask(Builder from, KeyedStateHandle[] handles) throws Exception {
    keyGroups = from.keyGroups;
    File work = Files.createDirectories(from.folder.resolve("work")).toFile();
    org.apache.flink.core.fs.Path files = new org.apache.flink.core.fs.Path(from.storage);
    storage = from.inline
        ? new MemCheckpointStreamFactory(Integer.MAX_VALUE)
        : new FsCheckpointStreamFactory(files.getFileSystem(), files, files, 0, 4096);
    ClassLoader userCode = Thread.currentThread().getContextClassLoader();
    env = MockEnvironment.builder()
        .setTaskManagerRuntimeInfo(new TestingTaskManagerRuntimeInfo(new Configuration(), work))
        .setTaskStateManager(new TestTaskStateManager(from.local))
        .setManagedMemorySize(from.memory)
        .setUserCodeClassLoader(userCode)
        .build();
    env.getExecutionConfig().setUseSnapshotCompression(from.compresses);
    env.setCheckpointStorageAccess(
        new JobManagerCheckpointStorage().createCheckpointStorage(new JobID()));
    List<KeyedStateHandle> overlapping = Stream.of(handles)
        .map(handle -> handle.getIntersection(from.range))
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
    try {
      StateBackend type = StateBackendLoader.loadStateBackendFromKeyedStateHandles(
          from.logsChanges ? withChangelog(from.type) : from.type, userCode, overlapping);
      StateBackend.KeyedStateBackendParameters<String> parameters =
          new KeyedStateBackendParametersImpl<>(env, new JobID(), "operator",
              (TypeSerializer<String>) from.keys, from.keyGroups, from.range,
              env.getTaskKvStateRegistry(), from.clock, new GaugeCollector(), overlapping,
              from.cancellation);
      async = from.async ? type.createAsyncKeyedStateBackend(parameters) : null;
      backend = from.async ? null : type.createKeyedStateBackend(parameters);
    } catch (Exception e) {
      closeEnvironment();
      throw e;
    }
  }

  public boolean owns(Object key) {
    return backend.getKeyGroupRange()
        .contains(KeyGroupRangeAssignment.assignToKeyGroup(key, keyGroups));
  }

  /** One of the keys that this subtask owns. */
  String ownKey() {
    return IntStream.range(0, Integer.MAX_VALUE)
        .mapToObj(n -> "key" + n).filter(this::owns).findFirst().orElseThrow();
  }

  @SuppressWarnings("unchecked")
  <K> void select(K key) {
    ((CheckpointableKeyedStateBackend<K>) backend).setCurrentKey(key);
  }

  /** The state of this key, in the namespace "n". */
  public <S extends State> S state(Object key, StateDescriptor<S, ?> descriptor) throws Exception {
    select(key);
    return stateIn("n", descriptor);
  }

  /** The state of the current key. */
  <S extends State> S stateIn(String namespace, StateDescriptor<S, ?> descriptor) throws Exception {
    return backend.getPartitionedState(namespace, StringSerializer.INSTANCE, descriptor);
  }

  /** RocksDB lets a queue be created only once. */
  @SuppressWarnings("unchecked")
  <K, N> InternalPriorityQueue<TimerHeapInternalTimer<K, N>> timers(
      TypeSerializer<K> ofKey, TypeSerializer<N> ofNamespace) {
    if (timers == null) {
      timers = backend.create("_timer_state/event_test", new TimerSerializer<>(ofKey, ofNamespace));
    }
    return (InternalPriorityQueue<TimerHeapInternalTimer<K, N>>) timers;
  }

  /** Lets the changelog take a checkpoint of the backend that it wraps. */
  void materialize() throws Exception {
    List<Throwable> failures = new ArrayList<>();
    try (PeriodicMaterializationManager manager = new PeriodicMaterializationManager(
        env.getMainMailboxExecutor(), Executors.newDirectExecutorService(), "subtask",
        (message, failure) -> failures.add(failure), (MaterializationTarget) backend,
        new ChangelogMaterializationMetricGroup(new UnregisteredMetricsGroup()), false,
        Long.MAX_VALUE, 0, "operator")) {
      manager.triggerMaterialization();
    }
    assertThat(failures).isEmpty();
  }

  double gauge(String name) {
    return ((Number) gauges.get(name).getValue()).doubleValue();
  }

  @SuppressWarnings("unchecked")
  RunnableFuture<SnapshotResult<KeyedStateHandle>> trigger(long id, SnapshotType type)
      throws Exception {
    Object either = async == null ? backend : async;
    return ((Snapshotable<SnapshotResult<KeyedStateHandle>>) either).snapshot(id, 0, storage,
        new CheckpointOptions(type, CheckpointStorageLocationReference.getDefault()));
  }

  KeyedStateHandle snapshot(long id, SnapshotType type) throws Exception {
    return FutureUtils.runIfNotDoneAndGet(trigger(id, type)).getJobManagerOwnedSnapshot();
  }

  public KeyedStateHandle checkpoint(long id) throws Exception {
    return snapshot(id, CheckpointType.CHECKPOINT);
  }

  void confirm(long id) throws Exception {
    ((CheckpointListener) backend).notifyCheckpointComplete(id);
  }

  void abort(long id) throws Exception {
    ((CheckpointListener) backend).notifyCheckpointAborted(id);
  }

  KeyedStateHandle canonicalSavepoint() throws Exception {
    return canonicalSavepoint(backend, storage);
  }

  static KeyedStateHandle canonicalSavepoint(CheckpointableKeyedStateBackend<String> backend,
      CheckpointStreamFactory storage) throws Exception {
    CheckpointOptions options = new CheckpointOptions(
        SavepointType.savepoint(SavepointFormatType.CANONICAL),
        CheckpointStorageLocationReference.getDefault());
    return FutureUtils.runIfNotDoneAndGet(StreamOperatorStateHandler
        .prepareCanonicalSavepoint(backend, new CloseableRegistry())
        .snapshot(0, 0, storage, options)).getJobManagerOwnedSnapshot();
  }

  /** The kind is "checkpoint", or "native" or "canonical" for a savepoint. */
  KeyedStateHandle save(String kind) throws Exception {
    if (kind.equals("canonical")) {
      return canonicalSavepoint();
    }
    return snapshot(++lastSaved, kind.equals("native")
        ? SavepointType.savepoint(SavepointFormatType.NATIVE)
        : CheckpointType.FULL_CHECKPOINT);
  }

  @Override
  public void close() throws IOException {
    if (async == null) {
      backend.close();
      backend.dispose();
    } else {
      async.close();
      async.dispose();
    }
    closeEnvironment();
  }

  private void closeEnvironment() {
    assertThat(env.getMemoryManager().verifyEmpty()).as("managed memory is returned").isTrue();
    IOUtils.closeQuietly(env);
  }

  private final class GaugeCollector extends UnregisteredMetricsGroup {
    @Override
    public MetricGroup addGroup(String name) {
      return this;
    }

    @Override
    public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
      gauges.put(name, gauge);
      return gauge;
    }
  }
}
