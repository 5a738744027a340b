package weir.flink.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Locale;
import java.util.Map;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs legs of a {@link RelayJob} on a cluster in this process. */
final class Relay implements AutoCloseable {
  private final Path folder;
  private final boolean withSql;
  private final Configuration common = Backend.onLoopback();
  private final MiniCluster cluster;

  Relay(Path folder, boolean withSql, Map<String, String> options) throws Exception {
    this.folder = folder;
    this.withSql = withSql;
    common.addAll(Configuration.fromMap(Map.of(
        "rest.bind-port", "0",
        "security.delegation.tokens.enabled", "false",
        "taskmanager.memory.managed.size", "48m",
        "io.tmp.dirs", Files.createDirectories(folder.resolve("work")).toString(),
        "execution.checkpointing.dir", folder.resolve("checkpoints").toUri().toString(),
        "execution.checkpointing.interval", "1h",
        "execution.checkpointing.data-inline-threshold", "200",
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION",
        "execution.checkpointing.checkpoints-after-tasks-finish", "false",
        "restart-strategy.type", "none")));
    common.addAll(Configuration.fromMap(options));
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(common).setNumSlotsPerTaskManager(3).build());
    cluster.start();
  }

  /**
   * Arguments: a folder, the backend, "v1" or "v2" for its state, the parallelism, where the leg
   * ends, and perhaps the snapshot that it starts from. It prints what {@link #run} returns.
   */
  public static void main(String[] args) throws Exception {
    try (Relay relay = new Relay(Paths.get(args[0]), false, Map.of())) {
      System.out.println(relay.run(Backend.valueOf(args[1].toUpperCase(Locale.ROOT)),
          args[2].equals("v2"), Integer.parseInt(args[3]), Long.parseLong(args[4]),
          args.length > 5 ? args[5] : null));
    }
  }

  /** Returns the leg's last checkpoint, or the job's digest if the leg takes all that is left. */
  String run(Backend backend, boolean withStateV2, int parallelism, long end, String snapshot)
      throws Exception {
    Configuration config = backend.configuration();
    config.addAll(common);
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    Path marker = Files.createTempDirectory(folder, "leg-").resolve("ended");
    RelayJob.build(env.setParallelism(parallelism), end, marker.toString(), withSql, withStateV2);
    JobGraph graph = env.getStreamGraph().getJobGraph();
    if (snapshot != null) {
      graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(snapshot));
    }
    if (end >= RelayJob.EVENTS) {
      return RelayJob.digestOf(cluster.executeJobBlocking(graph));
    }
    JobID id = cluster.submitJob(graph).get().getJobID();
    while (!Files.exists(marker) || !isRunning(id)) {
      if (cluster.getJobStatus(id).get().isTerminalState()) {
        throw new IOException(graphOf(id).getFailureInfo().getExceptionAsString());
      }
      Thread.sleep(20);
    }
    cluster.triggerCheckpoint(id).get();
    cluster.cancelJob(id).get();
    cluster.requestJobResult(id).get();
    return graphOf(id).getCheckpointStatsSnapshot().getHistory().getLatestCompletedCheckpoint()
        .getExternalPath().replaceFirst("^file:", "");
  }

  private boolean isRunning(JobID id) throws Exception {
    return StreamSupport.stream(graphOf(id).getAllExecutionVertices().spliterator(), false)
        .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
  }

  private ArchivedExecutionGraph graphOf(JobID id) throws Exception {
    return cluster.getArchivedExecutionGraph(id).get();
  }

  @Override
  public void close() {
    cluster.closeAsync().join();
  }
}
