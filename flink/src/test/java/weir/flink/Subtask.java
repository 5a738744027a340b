package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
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
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.LocalSnapshotDirectoryProviderImpl;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.TestTaskStateManager;
import org.apache.flink.runtime.state.filesystem.FsCheckpointStreamFactory;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.util.TestingTaskManagerRuntimeInfo;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.concurrent.FutureUtils;

/** A keyed backend with String keys, in the surroundings that a task would give it. */
public final class Subtask implements Closeable {
  static final int GROUPS = 128;

  /** How to open one. */
  public static final class Builder {
    private final StateBackend type;
    private final Path folder;
    private int keyGroups = GROUPS;
    private KeyGroupRange range = KeyGroupRange.of(0, GROUPS - 1);
    private long memory = 8 << 20;
    private TtlTimeProvider clock = TtlTimeProvider.DEFAULT;
    private LocalRecoveryConfig local = LocalRecoveryConfig.BACKUP_AND_RECOVERY_DISABLED;

    /** Working files go in {@code folder}/work, and checkpoints in {@code folder}/storage. */
    public Builder(StateBackend type, Path folder) {
      this.type = type;
      this.folder = folder;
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
  final Map<String, Gauge<?>> gauges = new ConcurrentHashMap<>();
  private final MockEnvironment env;
  private final CheckpointStreamFactory storage;

  static Builder weir(Path folder) {
    return new Builder(new WeirStateBackend(), folder);
  }

  private Subtask(Builder from, KeyedStateHandle[] handles) throws Exception {
    File work = Files.createDirectories(from.folder.resolve("work")).toFile();
    org.apache.flink.core.fs.Path files =
        new org.apache.flink.core.fs.Path(from.folder.resolve("storage").toUri());
    storage = new FsCheckpointStreamFactory(files.getFileSystem(), files, files, 0, 4096);
    env = MockEnvironment.builder()
        .setTaskManagerRuntimeInfo(new TestingTaskManagerRuntimeInfo(new Configuration(), work))
        .setTaskStateManager(new TestTaskStateManager(from.local))
        .setManagedMemorySize(from.memory)
        .build();
    List<KeyedStateHandle> overlapping = Stream.of(handles)
        .map(handle -> handle.getIntersection(from.range))
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
    try {
      backend = from.type.createKeyedStateBackend(new KeyedStateBackendParametersImpl<>(env,
          new JobID(), "operator", StringSerializer.INSTANCE, from.keyGroups, from.range,
          env.getTaskKvStateRegistry(), from.clock, new GaugeCollector(), overlapping,
          new CloseableRegistry()));
    } catch (Exception e) {
      closeEnvironment();
      throw e;
    }
  }

  public boolean owns(String key) {
    return backend.getKeyGroupRange()
        .contains(KeyGroupRangeAssignment.assignToKeyGroup(key, GROUPS));
  }

  /** The state of this key, in the namespace "n". */
  public <S extends State> S state(String key, StateDescriptor<S, ?> descriptor) throws Exception {
    backend.setCurrentKey(key);
    return backend.getPartitionedState("n", StringSerializer.INSTANCE, descriptor);
  }

  double gauge(String name) {
    return ((Number) gauges.get(name).getValue()).doubleValue();
  }

  RunnableFuture<SnapshotResult<KeyedStateHandle>> trigger(long id, SnapshotType type)
      throws Exception {
    return backend.snapshot(id, 0, storage,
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

  KeyedStateHandle canonicalSavepoint() throws Exception {
    CheckpointOptions options = new CheckpointOptions(
        SavepointType.savepoint(SavepointFormatType.CANONICAL),
        CheckpointStorageLocationReference.getDefault());
    return FutureUtils.runIfNotDoneAndGet(StreamOperatorStateHandler
        .prepareCanonicalSavepoint(backend, new CloseableRegistry())
        .snapshot(0, 0, storage, options)).getJobManagerOwnedSnapshot();
  }

  @Override
  public void close() throws IOException {
    backend.close();
    backend.dispose();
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
