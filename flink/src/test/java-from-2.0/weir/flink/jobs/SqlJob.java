package weir.flink.jobs;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * Runs SQL in a cluster of its own, over the table {@code numbers (n BIGINT, ts TIMESTAMP_LTZ(3))}.
 * The numbers are a second apart, and the watermark stays five behind the last. The job then idles,
 * so that a savepoint holds the effect of all of them. One such job can run at a time.
 */
final class SqlJob implements AutoCloseable {
  private static final long START_MILLIS = 1_700_000_000_000L;
  private static final Queue<String> OUTPUT = new ConcurrentLinkedQueue<>();
  private static volatile CompletableFuture<Void> emitted;

  private final Configuration config;
  private final MiniCluster cluster;
  private JobID id;

  SqlJob(Backend backend) throws Exception {
    config = backend.configuration();
    config.addAll(Backend.onLoopback());
    config.addAll(Configuration.fromMap(Map.of(
        "rest.bind-port", "0",
        "security.delegation.tokens.enabled", "false",
        "parallelism.default", "1",
        "table.local-time-zone", "UTC",
        "restart-strategy.type", "none")));
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(config).setNumSlotsPerTaskManager(3).build());
    cluster.start();
  }

  /**
   * Starts a job, and returns when the numbers from {@code first} to before {@code end} are on
   * their way. A statement is a CREATE or a query. The savepoint may be null.
   */
  void start(List<String> statements, Map<String, String> options, long first, long end,
      Path savepoint) throws Exception {
    start(numbers -> plan(statements, numbers), options, first, end, savepoint);
  }

  /** The same for any job on the stream of the numbers. It gives its output to {@link #collect}. */
  @SuppressWarnings("deprecation")
  void start(Consumer<DataStream<Long>> job, Map<String, String> options, long first, long end,
      Path savepoint) throws Exception {
    Configuration ofJob = new Configuration(config);
    ofJob.addAll(Configuration.fromMap(options));
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(ofJob);
    job.accept(env.addSource(new Numbers(first, end), Types.LONG));
    JobGraph graph = env.getStreamGraph().getJobGraph();
    if (savepoint != null) {
      graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint.toString()));
    }
    OUTPUT.clear();
    emitted = new CompletableFuture<>();
    id = cluster.submitJob(graph).get().getJobID();
    CompletableFuture<JobResult> result = cluster.requestJobResult(id);
    while (!emitted.isDone() || !allTasksRun()) {
      if (result.isDone()) {
        throw new IOException(result.get().getSerializedThrowable().orElseThrow());
      }
      Thread.sleep(20);
    }
  }

  /** Flink refuses a savepoint until then. */
  private boolean allTasksRun() throws Exception {
    for (AccessExecutionVertex task
        : cluster.getExecutionGraph(id).get().getAllExecutionVertices()) {
      if (task.getExecutionState() != ExecutionState.RUNNING) {
        return false;
      }
    }
    return true;
  }

  static void collect(DataStream<?> results) {
    results.map(result -> OUTPUT.add(result.toString())).sinkTo(new DiscardingSink<>());
  }

  private static void plan(List<String> statements, DataStream<Long> numbers) {
    StreamTableEnvironment tables =
        StreamTableEnvironment.create(numbers.getExecutionEnvironment());
    tables.createTemporaryView("numbers", tables.fromDataStream(
        numbers, Schema.newBuilder()
            .columnByMetadata("rowtime", "TIMESTAMP_LTZ(3)")
            .watermark("rowtime", "SOURCE_WATERMARK()").build()).as("n", "ts"));
    for (String statement : statements) {
      if (statement.startsWith("CREATE")) {
        tables.executeSql(statement);
      } else {
        collect(tables.toChangelogStream(tables.sqlQuery(statement)));
      }
    }
  }

  Path savepoint(Path folder, SavepointFormatType format) throws Exception {
    return pathOf(cluster.triggerSavepoint(id, folder.toString(), false, format));
  }

  Path stop(Path folder, SavepointFormatType format) throws Exception {
    return pathOf(cluster.stopWithSavepoint(id, folder.toString(), false, format));
  }

  private Path pathOf(CompletableFuture<String> savepoint) throws Exception {
    try {
      return Path.of(URI.create(savepoint.get()));
    } catch (ExecutionException e) {
      ErrorInfo failure = cluster.getExecutionGraph(id).get().getFailureInfo();
      throw failure == null ? e : new IOException(failure.getException());
    }
  }

  /** The changelog rows since the start, such as "+I[1, a]". After a savepoint, they are all. */
  List<String> output() {
    return new ArrayList<>(OUTPUT);
  }

  @Override
  public void close() {
    cluster.closeAsync().join();
  }

  @SuppressWarnings("deprecation")
  private static final class Numbers implements SourceFunction<Long> {
    private static final long serialVersionUID = 1L;

    private final long first;
    private final long end;
    private final Semaphore cancelled = new Semaphore(0);

    Numbers(long first, long end) {
      this.first = first;
      this.end = end;
    }

    @Override
    public void run(SourceContext<Long> out) throws InterruptedException {
      synchronized (out.getCheckpointLock()) {
        for (long n = first; n < end; n++) {
          out.collectWithTimestamp(n, START_MILLIS + 1000 * n);
        }
        out.emitWatermark(new Watermark(START_MILLIS + 1000 * (end - 6)));
      }
      emitted.complete(null);
      cancelled.acquire();
    }

    @Override
    public void cancel() {
      cancelled.release();
    }
  }
}
