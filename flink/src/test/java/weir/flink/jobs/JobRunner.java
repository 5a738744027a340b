package weir.flink.jobs;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/** Runs jobs with checkpoints on a cluster inside this process, and measures them. */
final class JobRunner implements AutoCloseable {
  /** What one run yielded and took. */
  static final class Measurement {
    final String digest;
    final double seconds;
    final double cpuSeconds;
    final long largestCheckpoint;

    Measurement(String digest, double seconds, double cpuSeconds, long largestCheckpoint) {
      this.digest = digest;
      this.seconds = seconds;
      this.cpuSeconds = cpuSeconds;
      this.largestCheckpoint = largestCheckpoint;
    }

    static Measurement parse(String line) {
      String[] words = line.split(" ");
      return new Measurement(words[0], Double.parseDouble(words[1]), Double.parseDouble(words[2]),
          Long.parseLong(words[3]));
    }

    @Override
    public String toString() {
      return digest + " " + seconds + " " + cpuSeconds + " " + largestCheckpoint;
    }
  }

  private final Configuration config;
  private final MiniCluster cluster;

  JobRunner(Backend backend, int managedMegabytes, Path folder) throws Exception {
    this(backend, managedMegabytes, folder, Map.of());
  }

  JobRunner(Backend backend, int managedMegabytes, Path folder, Map<String, String> options)
      throws Exception {
    config = backend.configuration();
    config.addAll(Backend.onLoopback());
    config.addAll(Configuration.fromMap(Map.of(
        "rest.bind-port", "0",
        "taskmanager.memory.managed.size", managedMegabytes + "m",
        "io.tmp.dirs", Files.createDirectories(folder.resolve("work")).toString(),
        "execution.checkpointing.dir", folder.resolve("checkpoints").toUri().toString(),
        "execution.checkpointing.interval", "2s",
        "execution.checkpointing.checkpoints-after-tasks-finish", "false",
        "restart-strategy.type", "none",
        "pipeline.object-reuse", "true",
        "parallelism.default", "1")));
    // With the default of 64 MB, a small budget would be spent on empty blocks of write buffers.
    String writeBuffer = Math.min(64 << 10, managedMegabytes << 8) + "kb";
    config.setString("state.backend.rocksdb.writebuffer.size", writeBuffer);
    config.setString("state.backend.forst.writebuffer.size", writeBuffer);
    config.addAll(Configuration.fromMap(options));
    cluster = new MiniCluster(
        new MiniClusterConfiguration.Builder().setConfiguration(config).build());
    cluster.start();
  }

  Measurement run(Job job, Workload workload) throws Exception {
    return run(env -> job.results(workload.stream(env), workload.span));
  }

  private JobGraph graphOf(Function<StreamExecutionEnvironment, ? extends DataStream<?>> job) {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    job.apply(env).flatMap(new Digest<>()).returns(Long.class).sinkTo(new DiscardingSink<>());
    return env.getStreamGraph().getJobGraph();
  }

  /** Runs an endless job until the latch opens, and returns the path of a native savepoint. */
  String stop(Function<StreamExecutionEnvironment, DataStream<Long>> job, CountDownLatch ready,
      Path folder) throws Exception {
    JobID id = cluster.submitJob(graphOf(job)).get().getJobID();
    ready.await();
    return cluster.stopWithSavepoint(id, folder.toString(), false, SavepointFormatType.NATIVE)
        .get();
  }

  /** The job yields numbers, or the rows of a changelog. */
  Measurement run(Function<StreamExecutionEnvironment, ? extends DataStream<?>> job)
      throws Exception {
    JobGraph graph = graphOf(job);
    Duration cpuBefore = cpuTime();
    JobExecutionResult result = cluster.executeJobBlocking(graph);
    Duration cpu = cpuTime().minus(cpuBefore);
    long largestCheckpoint = cluster.getArchivedExecutionGraph(graph.getJobID()).get()
        .getCheckpointStatsSnapshot().getSummaryStats().getStateSizeStats().getMaximum();
    String digest =
        result.getAccumulatorResult("count") + "/" + result.getAccumulatorResult("sum");
    return new Measurement(
        digest, result.getNetRuntime() / 1e3, cpu.toMillis() / 1e3, largestCheckpoint);
  }

  static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  @Override
  public void close() {
    cluster.closeAsync().join();
  }

  /** Sums up results in a way that their order does not change. A retraction cancels its row. */
  private static final class Digest<T> extends RichFlatMapFunction<T, Long> {
    private static final long serialVersionUID = 1L;
    private final LongCounter count = new LongCounter();
    private final LongCounter sum = new LongCounter();

    @Override
    public void open(OpenContext context) {
      getRuntimeContext().addAccumulator("count", count);
      getRuntimeContext().addAccumulator("sum", sum);
    }

    @Override
    public void flatMap(T result, Collector<Long> out) {
      if (result instanceof Row) {
        Row row = (Row) result;
        RowKind kind = row.getKind();
        boolean retracts = kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
        add(Auctions.digestOfFields(row), retracts ? -1 : 1);
      } else {
        add((Long) result, 1);
      }
    }

    private void add(long result, long times) {
      count.add(times);
      sum.add(times * new SplittableRandom(result).nextLong());
    }
  }
}
