package weir.flink.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.RecoveryClaimMode;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs a {@link CheckedJob} on a cluster in this process, each time from the last checkpoint. */
final class CheckedCluster implements AutoCloseable {
  private static final int SLOTS = 3;

  private final CheckedJob job;
  private final Configuration config;
  private final Path work;
  private final MiniCluster cluster;
  private String checkpoint;
  private long recordsTaken;
  private long peakDiskBytes;

  CheckedCluster(CheckedJob job, Backend backend, int megabytesPerSlot, Path folder,
      Map<String, String> options) throws Exception {
    this.job = job;
    work = folder.resolve("work");
    config = backend.configuration();
    config.addAll(Backend.onLoopback());
    // With the default of 64 MB, a small budget would be spent on empty blocks of write buffers.
    String writeBuffer = Math.min(64 << 10, megabytesPerSlot << 8) + "kb";
    config.addAll(Configuration.fromMap(Map.of(
        "rest.bind-port", "0",
        "security.delegation.tokens.enabled", "false",
        "taskmanager.memory.managed.size", SLOTS * megabytesPerSlot + "m",
        "process.working-dir", work.toString(),
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION",
        "restart-strategy.type", "fixed-delay",
        "restart-strategy.fixed-delay.delay", "0s",
        "state.backend.rocksdb.writebuffer.size", writeBuffer,
        "state.backend.forst.writebuffer.size", writeBuffer)));
    config.addAll(Configuration.fromMap(options));
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(config).setNumSlotsPerTaskManager(SLOTS).build());
    cluster.start();
  }

  /** Takes the next records, and then a checkpoint. It may fail once, halfway through. */
  Progress run(int parallelism, long records, boolean fails, RecoveryClaimMode claim)
      throws Exception {
    Configuration ofJob = new Configuration(config);
    ofJob.setString("restart-strategy.fixed-delay.attempts", fails ? "1" : "0");
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(ofJob);
    job.build(env.setParallelism(parallelism), recordsTaken, recordsTaken + records,
        fails ? recordsTaken + records / 2 : CheckedJob.NEVER);
    recordsTaken += records;
    JobGraph graph = env.getStreamGraph().getJobGraph();
    if (checkpoint != null) {
      graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(checkpoint, true, claim));
    }

    Progress progress = CheckedJob.progress;
    progress.start();
    JobID id = cluster.submitJob(graph).get().getJobID();
    peakDiskBytes = 0;
    while (!progress.isOver()) {
      if (cluster.getJobStatus(id).get().isTerminalState()) {
        throw new IOException(graphOf(id).getFailureInfo().getExceptionAsString());
      }
      peakDiskBytes = Math.max(peakDiskBytes, diskBytes());
      Thread.sleep(200);
    }
    cluster.triggerCheckpoint(id).get();
    cluster.cancelJob(id).get();
    cluster.requestJobResult(id).get();
    // A periodic one may have replaced it.
    checkpoint = graphOf(id).getCheckpointStatsSnapshot().getHistory()
        .getLatestCompletedCheckpoint().getExternalPath();
    return progress;
  }

  private ArchivedExecutionGraph graphOf(JobID id) throws Exception {
    return cluster.getArchivedExecutionGraph(id).get();
  }

  /** Of the last run, in samples. */
  long peakDiskBytes() {
    return peakDiskBytes;
  }

  /** It counts blocks, since files may have holes, and leaves out libraries and Flink's own. */
  private long diskBytes() throws IOException {
    Process du = new ProcessBuilder("du", "-sk", "--exclude=*.so*", "--exclude=blobStorage",
            "--exclude=_task_state_snapshot", work.toString())
        .redirectError(ProcessBuilder.Redirect.DISCARD) // Files go while it counts.
        .start();
    String line = new String(du.getInputStream().readAllBytes(), UTF_8);
    return Long.parseLong(line.split("\t")[0]) << 10;
  }

  @Override
  public void close() {
    cluster.closeAsync().join();
  }
}
