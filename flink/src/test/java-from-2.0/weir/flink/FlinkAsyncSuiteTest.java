package weir.flink;

import java.nio.file.Path;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.storage.FileSystemCheckpointStorage;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.runtime.state.v2.StateBackendTestV2Base;
import org.apache.flink.testutils.junit.extensions.parameterized.NoOpTestExtension;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Flink's suite for backends of State V2. */
@ExtendWith(NoOpTestExtension.class)
class FlinkAsyncSuiteTest extends StateBackendTestV2Base<WeirStateBackend> {
  private static final int GROUPS_IN_RESCALES = 10;

  @TempDir private static Path checkpoints;

  @Override
  protected ConfigurableStateBackend getStateBackend() {
    return new WeirStateBackend();
  }

  @Override
  protected CheckpointStorage getCheckpointStorage() {
    return new FileSystemCheckpointStorage(checkpoints.toUri(), 0);
  }

  @Override
  protected <K> AsyncKeyedStateBackend<K> createAsyncKeyedBackend(int index, int parallelism,
      TypeSerializer<K> keys, KeyGroupRange range, Environment environment) throws Exception {
    environment.setCheckpointStorageAccess(getCheckpointStorageAccess());
    return restoreAsyncKeyedBackend(index, parallelism, keys, range, List.of(), environment);
  }

  /** The suite would give the size of a subtask's range as the job's number of key groups. */
  @Override
  protected <K> AsyncKeyedStateBackend<K> restoreAsyncKeyedBackend(int index, int parallelism,
      TypeSerializer<K> keys, KeyGroupRange range, List<KeyedStateHandle> state,
      Environment environment) throws Exception {
    int groups = parallelism == 1 ? range.getNumberOfKeyGroups() : GROUPS_IN_RESCALES;
    return getStateBackend().createAsyncKeyedStateBackend(new KeyedStateBackendParametersImpl<>(
        environment, jobID, "operator", keys, groups, range, environment.getTaskKvStateRegistry(),
        TtlTimeProvider.DEFAULT, getMetricGroup(), state, new CloseableRegistry()));
  }

  /** Weir keeps nothing outside the handles that a new job would need. */
  @Override
  protected void restoreJob() {}
}
