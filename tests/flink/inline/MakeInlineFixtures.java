// Wrote `job` and `native` in this folder, with Apache Flink 2.2.0 and its default threshold, below
// which files lie inline in `_metadata`:
//
//   javac -cp "$FLINK_HOME/lib/*" -d /tmp/classes MakeInlineFixtures.java
//   java -cp "$FLINK_HOME/lib/*:weir-flink.jar:/tmp/classes" MakeInlineFixtures /tmp/weir-inline

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.*;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.*;
import org.apache.flink.api.common.typeinfo.*;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.minicluster.*;
import org.apache.flink.runtime.state.*;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;

public class MakeInlineFixtures {
  static final String[] AMOUNTS = {"10.50", "9", "-0.050", "1.2E+9"};
  static final String[] COUNTS = {"100", "9", "-256", "1180591620717411303424"};
  static final double[] RATIOS = {Double.NaN, -0.0, Double.NEGATIVE_INFINITY, 10};
  static final long[] MILLIS = {9_000, 9_120, 8_999, 10_000};
  static final CountDownLatch STORED = new CountDownLatch(2 * AMOUNTS.length);

  public static class Order {
    public BigDecimal amount;
    public BigInteger count;
    public double ratio;
    public Instant at;
    public String label;
    public long serial;
  }

  /** Stores an order under each of the keys u0 to u3. */
  static class Orders extends KeyedProcessFunction<String, Long, Long>
      implements CheckpointedFunction {
    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      OperatorStateStore store = context.getOperatorStateStore();
      store.getUnionListState(new ListStateDescriptor<>("seen", Types.LONG)).add(7L);
      store.getBroadcastState(new MapStateDescriptor<>("rules", Types.STRING, Types.INT)).put("r", 1);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {}

    @Override
    public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
      int i = number.intValue();
      Order order = new Order();
      order.amount = new BigDecimal(AMOUNTS[i]);
      order.count = new BigInteger(COUNTS[i]);
      order.ratio = RATIOS[i];
      order.at = Instant.ofEpochMilli(MILLIS[i]);
      order.label = COUNTS[i];
      order.serial = Long.MAX_VALUE - i;
      getRuntimeContext().getState(new ValueStateDescriptor<>("order", Order.class)).update(order);
      context.timerService().registerEventTimeTimer(i);
      STORED.countDown();
    }
  }

  /** Has the same keys, but leaves them and its values to Kryo. */
  static class Opaque extends KeyedProcessFunction<String, Long, Long> {
    @Override
    public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
      TypeInformation<Long> kryo = new GenericTypeInfo<>(Long.class);
      getRuntimeContext().getState(new ValueStateDescriptor<>("kryo", kryo)).update(number);
      getRuntimeContext().getMapState(new MapStateDescriptor<>("visits", Types.INT, Types.LONG))
          .put(1, number);
      STORED.countDown();
    }
  }

  static boolean isEvent(long number) throws InterruptedException {
    Thread.sleep(10);
    return number < AMOUNTS.length;
  }

  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0]).toAbsolutePath();
    Configuration config = Configuration.fromMap(Map.of(
        "state.backend.type", "weir.flink.WeirStateBackendFactory",
        "rest.bind-port", "0",
        "parallelism.default", "2",
        "pipeline.max-parallelism", "8",
        "execution.checkpointing.dir", folder.toUri().toString(),
        "execution.checkpointing.interval", "1h",
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION"));
    for (String option : List.of("jobmanager.rpc.address", "jobmanager.bind-host",
        "taskmanager.host", "taskmanager.bind-host", "rest.address", "rest.bind-address")) {
      config.setString(option, "127.0.0.1");
    }
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    DataStream<Long> events = env.fromSequence(0, Long.MAX_VALUE - 1).setParallelism(1)
        .uid("a source of numbers whose uid is long")
        .filter(MakeInlineFixtures::isEvent).setParallelism(1);
    events.keyBy(number -> "u" + number, Types.STRING).process(new Orders()).uid("orders")
        .sinkTo(new DiscardingSink<>());
    events.keyBy(number -> "u" + number, new GenericTypeInfo<>(String.class))
        .process(new Opaque()).setParallelism(1).uid("opaque");

    MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(config).setNumSlotsPerTaskManager(2).build());
    cluster.start();
    JobID job = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
    STORED.await();
    cluster.triggerCheckpoint(job).get();
    String savepoint =
        cluster.triggerSavepoint(job, folder.toString(), false, SavepointFormatType.NATIVE).get();
    cluster.cancelJob(job).get();
    cluster.closeAsync().get();
    Files.move(Path.of(URI.create(savepoint)), folder.resolve("native"));
    Files.move(folder.resolve(job.toString()), folder.resolve("job"));
  }
}
