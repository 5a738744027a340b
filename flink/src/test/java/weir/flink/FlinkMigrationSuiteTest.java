package weir.flink;

import java.util.List;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.StateBackendMigrationTestBase;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameter;
import org.apache.flink.testutils.junit.extensions.parameterized.ParameterizedTestExtension;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameters;
import org.junit.jupiter.api.extension.ExtendWith;

/** Flink's suite for changes of serializers. */
@ExtendWith(ParameterizedTestExtension.class)
class FlinkMigrationSuiteTest extends StateBackendMigrationTestBase<WeirStateBackend> {
  /** The suite's tests are templates, which need a parameter to run. */
  @Parameter public CheckpointStorage storage;

  @Parameters
  public static List<CheckpointStorage> storages() {
    return List.of(new JobManagerCheckpointStorage());
  }

  @Override
  protected WeirStateBackend getStateBackend() {
    return new WeirStateBackend();
  }

  @Override
  protected CheckpointStorage getCheckpointStorage() {
    return storage;
  }
}
