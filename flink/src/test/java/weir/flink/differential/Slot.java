package weir.flink.differential;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.CheckpointStorageAccess;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.LocalSnapshotDirectoryProviderImpl;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.TestTaskStateManager;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.util.TestingTaskManagerRuntimeInfo;
import weir.flink.WeirOptions;

/** What a task manager gives the backends of one run. They share its memory and disk. */
final class Slot {
  private static final long MANAGED_BYTES = 16 << 20;

  private final Configuration options;
  private final Run run;
  private final TtlTimeProvider clock;
  private final MockEnvironment env;
  private final StateBackend type;
  private final List<CheckpointableKeyedStateBackend<Object>> backends = new ArrayList<>();

  Slot(Backend backend, Configuration options, Run run, TtlTimeProvider clock, Path folder,
      CheckpointStorageAccess storage) throws Exception {
    this.options = options;
    this.run = run;
    this.clock = clock;
    Configuration config = new Configuration()
        .set(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG,
            run.logsChanges && backend.takesChangelog())
        .set(StateChangelogOptions.PERIODIC_MATERIALIZATION_ENABLED, false)
        .set(ExecutionOptions.SNAPSHOT_COMPRESSION, run.compressesSavepoints);
    type = StateBackendLoader.fromApplicationOrConfigOrDefault(
        backend.create(options), config, config, run.code.loader, null);

    File work = Files.createDirectories(folder).toFile();
    LocalRecoveryConfig local = run.program.recoversLocally
        ? LocalRecoveryConfig.backupAndRecoveryEnabled(
            new LocalSnapshotDirectoryProviderImpl(work, new JobID(), new JobVertexID(), 0))
        : LocalRecoveryConfig.BACKUP_AND_RECOVERY_DISABLED;
    env = MockEnvironment.builder()
        .setUserCodeClassLoader(run.code.loader)
        .setExecutionConfig(new ExecutionConfig(config))
        .setTaskManagerRuntimeInfo(new TestingTaskManagerRuntimeInfo(config, work))
        .setTaskStateManager(new TestTaskStateManager(local))
        .setManagedMemorySize(MANAGED_BYTES)
        .build();
    env.setCheckpointStorageAccess(storage);
  }

  Instance open(KeyGroupRange groups, List<KeyedStateHandle> handles) throws Exception {
    Scopes scopes = run.program.scopes;
    // With the changelog switched off, this still replays what a checkpoint has logged.
    CheckpointableKeyedStateBackend<Object> backend = StateBackendLoader
        .loadStateBackendFromKeyedStateHandles(type, run.code.loader, handles)
        .createKeyedStateBackend(new KeyedStateBackendParametersImpl<>(env, env.getJobID(),
            "operator", scopes.newKeySerializer(), scopes.keyGroups, groups,
            env.getTaskKvStateRegistry(), clock, new UnregisteredMetricsGroup(), handles,
            new CloseableRegistry()));
    backends.add(backend);
    return new Instance(backend, run);
  }

  /** A neighbour writes until the disk is full, so all files leave that may. Then it is gone. */
  void overfillDisk() throws Exception {
    StateBackend impatient = Backend.WEIR.create(
        new Configuration(options).set(WeirOptions.DEADLINE, Duration.ofMillis(1)));
    CheckpointableKeyedStateBackend<Long> neighbour = impatient.createKeyedStateBackend(
        new KeyedStateBackendParametersImpl<>(env, env.getJobID(), "neighbour",
            LongSerializer.INSTANCE, 1, KeyGroupRange.of(0, 0), env.getTaskKvStateRegistry(), clock,
            new UnregisteredMetricsGroup(), List.of(), new CloseableRegistry()));
    try {
      ValueState<byte[]> state = neighbour.getPartitionedState(
          0L, LongSerializer.INSTANCE, new ValueStateDescriptor<>("filler", byte[].class));
      byte[] filler = new byte[64 << 10];
      SplittableRandom random = new SplittableRandom(0);
      assertThatThrownBy(() -> {
        for (long key = 0; key * filler.length < 2 * (Storage.DISK.getBytes() + MANAGED_BYTES); ) {
          random.nextBytes(filler);
          neighbour.setCurrentKey(key++);
          state.update(filler);
        }
      }).hasMessageContaining("on the local disk");
    } finally {
      neighbour.dispose();
    }
  }

  void close() throws Exception {
    for (CheckpointableKeyedStateBackend<Object> backend : backends) {
      backend.close();
      backend.dispose();
    }
    env.close();
  }
}
