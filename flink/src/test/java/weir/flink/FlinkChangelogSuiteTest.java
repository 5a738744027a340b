package weir.flink;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.flink.api.common.JobID;
import org.apache.flink.changelog.fs.ChangelogStorageMetricGroup;
import org.apache.flink.changelog.fs.FsStateChangelogStorage;
import org.apache.flink.changelog.fs.TaskChangelogRegistry;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.TestTaskStateManager;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.io.TempDir;

/** Flink's suite through its changelog backend, as Flink runs it over its own backends. */
class FlinkChangelogSuiteTest extends FlinkStateSuiteTest {
  @TempDir private static Path log;

  @Override
  protected ConfigurableStateBackend getStateBackend() throws Exception {
    return (ConfigurableStateBackend) Subtask.withChangelog(super.getStateBackend());
  }

  @Override
  protected TestTaskStateManager getTestTaskStateManager() throws IOException {
    return TestTaskStateManager.builder()
        .setStateChangelogStorage(new FsStateChangelogStorage(new JobID(),
            new org.apache.flink.core.fs.Path(log.toUri()), false, 1024,
            new ChangelogStorageMetricGroup(
                UnregisteredMetricGroups.createUnregisteredTaskManagerJobMetricGroup()),
            TaskChangelogRegistry.NO_OP, LocalRecoveryConfig.BACKUP_AND_RECOVERY_DISABLED))
        .build();
  }

  @Override
  @TestTemplate
  @Disabled("Flink's changelog itself hands the null to a serializer that cannot take it.")
  public void testMapStateWithNullValue() throws Exception {
    super.testMapStateWithNullValue();
  }

  @Override
  protected boolean snapshotUsesStreamFactory() {
    return false;
  }

  @Override
  protected boolean supportsMetaInfoVerification() {
    return false;
  }
}
