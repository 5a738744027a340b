package weir.flink.jobs;

import static org.apache.flink.core.execution.RecoveryClaimMode.CLAIM;
import static org.apache.flink.core.execution.RecoveryClaimMode.NO_CLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.flink.TestStore;

/** A job whose state is four times its disks, under a job manager that deletes what it may. */
@Timeout(300)
class RemoteJobTest {
  private static final int DISK_PER_SLOT = 4 << 20;
  private static final int RECORDS = 8_000;

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"State V2", "file merging", "the changelog"})
  void isExactAcrossFailuresAndRescalesWith(String feature) throws Exception {
    boolean logsChanges = feature.equals("the changelog");
    CheckedJob job = new CheckedJob(
        4 * 2 * DISK_PER_SLOT / CheckedJob.VALUE_BYTES, true, feature.equals("State V2"));
    try (TestStore store = new TestStore(folder.resolve("store"))) {
      Map<String, String> options = new HashMap<>(Map.of(
          "state.backend.weir.local-disk", DISK_PER_SLOT + "b",
          "state.backend.weir.deadline", "20s",
          "execution.async-state.total-buffer-size", "200",
          "execution.async-state.active-buffer-size", "100",
          "execution.checkpointing.dir", store.uri().toString(),
          "execution.checkpointing.interval", "50ms",
          "execution.checkpointing.file-merging.enabled", "" + feature.equals("file merging"),
          "execution.state-recovery.from-local", "" + !logsChanges));
      if (logsChanges) {
        options.putAll(Map.of(
            "state.changelog.enabled", "true",
            "state.changelog.storage", "filesystem",
            "state.changelog.dstl.dfs.base-path", folder.resolve("log").toUri().toString(),
            "state.changelog.periodic-materialize.interval", "50ms"));
      }
      try (CheckedCluster cluster = new CheckedCluster(job, Backend.WEIR, 1, folder, options)) {
        cluster.run(2, job.keys + RECORDS, true, CLAIM);
        assertThat(cluster.peakDiskBytes()).isBetween(1L << 20, 2L * DISK_PER_SLOT + (512 << 10));
        cluster.run(3, RECORDS, true, CLAIM);
        // The changelog backend cannot take the full checkpoint that a job without a claim needs.
        cluster.run(logsChanges ? 3 : 2, RECORDS, true, logsChanges ? CLAIM : NO_CLAIM);
      }
    }
  }
}
