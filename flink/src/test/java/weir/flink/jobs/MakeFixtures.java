package weir.flink.jobs;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

/**
 * Stores one small state as a checkpoint, a native savepoint and a canonical one, as
 * tests/formats/README.md says. Those stand for what users have stored, so replace none.
 */
final class MakeFixtures {
  private static final int EVENTS = 12;
  private static final CountDownLatch STORED = new CountDownLatch(EVENTS);

  private MakeFixtures() {}

  /** The argument is a new folder. */
  public static void main(String[] args) throws Exception {
    Path folder = Paths.get(args[0]).toAbsolutePath();
    Configuration config = Backend.WEIR.configuration();
    config.addAll(Backend.onLoopback());
    config.addAll(Configuration.fromMap(Map.of(
        "rest.bind-port", "0",
        "parallelism.default", "2",
        "pipeline.max-parallelism", "8",
        "execution.checkpointing.dir", folder.toUri().toString(),
        "execution.checkpointing.interval", "1h",
        "execution.checkpointing.data-inline-threshold", "0",
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION")));
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    env.fromSequence(0, Long.MAX_VALUE - 1).setParallelism(1).uid("source")
        .filter(MakeFixtures::isEvent).setParallelism(1)
        .keyBy(number -> "key" + number % 4, Types.STRING)
        .process(new StoreAll()).uid("store")
        .sinkTo(new DiscardingSink<>());
    JobGraph graph = env.getStreamGraph().getJobGraph();

    MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(config).setNumSlotsPerTaskManager(2).build());
    cluster.start();
    JobID job = cluster.submitJob(graph).get().getJobID();
    STORED.await();
    cluster.triggerCheckpoint(job).get();
    for (SavepointFormatType format : SavepointFormatType.values()) {
      String path = cluster.triggerSavepoint(job, folder.toString(), false, format).get();
      Files.move(Paths.get(URI.create(path)),
          folder.resolve(format.name().toLowerCase(Locale.ROOT)));
    }
    cluster.cancelJob(job).get();
    cluster.closeAsync().get();
    Files.move(folder.resolve(job.toString()), folder.resolve("job"));
  }

  private static boolean isEvent(long number) throws InterruptedException {
    Thread.sleep(10);
    return number < EVENTS;
  }

  private static final class StoreAll extends KeyedProcessFunction<String, Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
      RuntimeContext states = getRuntimeContext();
      ValueStateDescriptor<Long> recent = new ValueStateDescriptor<>("recent", Types.LONG);
      recent.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
      states.getState(recent).update(number);
      states.getReducingState(new ReducingStateDescriptor<>("sum", Long::sum, Types.LONG))
          .add(number);
      states.getListState(new ListStateDescriptor<>("list", Types.STRING)).add("n," + number);
      states.getMapState(new MapStateDescriptor<>("map", Types.LONG, Types.STRING))
          .put(number, number < 4 ? null : "v" + number);
      context.timerService().registerEventTimeTimer(number - 5);
      STORED.countDown();
    }
  }
}
