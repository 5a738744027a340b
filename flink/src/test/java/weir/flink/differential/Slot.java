package weir.flink.differential;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.JobID;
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

/** What a task manager gives the backends of one run. They share its memory. */
final class Slot {
  private static final long MANAGED_BYTES = 16 << 20;

  private final Run run;
  private final TtlTimeProvider clock;
  private final MockEnvironment env;
  private final StateBackend type;
  private final List<CheckpointableKeyedStateBackend<Object>> backends = new ArrayList<>();

  Slot(Backend backend, Run run, TtlTimeProvider clock, Path folder,
      CheckpointStorageAccess storage) throws Exception {
    this.run = run;
    this.clock = clock;
    Configuration config = new Configuration()
        .set(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG,
            run.logsChanges && backend.takesChangelog())
        .set(StateChangelogOptions.PERIODIC_MATERIALIZATION_ENABLED, false)
        .set(ExecutionOptions.SNAPSHOT_COMPRESSION, run.compressesSavepoints);
    type = StateBackendLoader.fromApplicationOrConfigOrDefault(
        backend.create(), config, config, run.code.loader, null);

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

  void close() throws Exception {
    for (CheckpointableKeyedStateBackend<Object> backend : backends) {
      backend.close();
      backend.dispose();
    }
    env.close();
  }
}
