package weir.flink.jobs;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.Collector;

/**
 * A job with windows, timers, a TTL and a SQL join, to be run in legs, each from the last one's
 * snapshot. Its output is a digest of all results, which is exact however often it is restored.
 */
public final class RelayJob {
  static final long EVENTS = 60_000;
  private static final long SPAN = 10_000;
  private static final Workload WORKLOAD = Workload.skewed(EVENTS, 5_000, SPAN);

  private RelayJob() {}

  /** For {@code flink run}. Arguments: where the leg ends, and the file that then appears. */
  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    build(env, Long.parseLong(args[0]), args[1], true, false);
    env.execute("relay");
  }

  static String digestOf(JobExecutionResult result) {
    return result.getAccumulatorResult("count") + "/" + result.getAccumulatorResult("sum");
  }

  /** From the event {@code end} on it crawls, and there is a file {@code marker}. */
  static void build(StreamExecutionEnvironment env, long end, String marker, boolean withSql,
      boolean withStateV2) throws ReflectiveOperationException {
    DataStream<Event> events = WORKLOAD.stream(env)
        .filter(event -> crawl(event, end, marker)).setParallelism(1);
    KeyedStream<Event, Long> keyed = events.keyBy(Event::key);
    KeyedStream<Event, Long> reduced = events.keyBy(Event::key);
    if (withStateV2) {
      // By name, since Flink 1.20 lacks it.
      KeyedStream.class.getMethod("enableAsyncState").invoke(reduced);
    }
    DataStream<Long> results = keyed.window(TumblingEventTimeWindows.of(Duration.ofMillis(SPAN)))
        .apply(new InOrder()).uid("buffered")
        .union(keyed.window(EventTimeSessionWindows.withGap(Duration.ofMillis(SPAN / 4)))
            .aggregate(new Totals()).uid("sessions"))
        .union(keyed.process(new Delays(withStateV2)).uid("timers"))
        .union(reduced.reduce((sum, event) ->
                new Event(sum.key(), event.time(), sum.amount() + event.amount(), new byte[0]))
            .uid("reduced").map(new Amounts()).uid("amounts"));
    (withSql ? results.union(Sql.join(env, events)) : results)
        .flatMap(new Digest()).uid("digest").setParallelism(1)
        .sinkTo(new DiscardingSink<>()).setParallelism(1);
  }

  private static boolean crawl(Event event, long end, String marker)
      throws IOException, InterruptedException {
    if (event.time() >= end) {
      new File(marker).createNewFile();
      Thread.sleep(20);
    }
    return true;
  }

  /** A class of its own, so that the rest runs without the jars of SQL. */
  private static final class Sql {
    static DataStream<Long> join(StreamExecutionEnvironment env, DataStream<Event> events) {
      StreamTableEnvironment tables = StreamTableEnvironment.create(env);
      tables.createTemporaryView("events", events.map(
          event -> Tuple2.of("item " + event.amount(), event.time()),
          Types.TUPLE(Types.STRING, Types.LONG)));
      return tables.toDataStream(tables.sqlQuery("SELECT a.f1 * 100000 + b.f1 FROM events a "
          + "JOIN events b ON a.f0 = b.f0 WHERE MOD(a.f1, 4) = 0 AND MOD(b.f1, 4) = 1"))
          .map(row -> row.<Long>getFieldAs(0), Types.LONG);
    }
  }

  private static final class InOrder implements WindowFunction<Event, Long, Long, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public void apply(Long key, TimeWindow window, Iterable<Event> events, Collector<Long> out) {
      long hash = key + window.getEnd();
      for (Event event : events) {
        hash = 31 * hash + event.amount();
      }
      out.collect(hash);
    }
  }

  /** Holds each amount back until its timer fires, under a TTL, and counts the key's events. */
  private static final class Delays extends KeyedProcessFunction<Long, Event, Long> {
    private static final long serialVersionUID = 1L;
    private transient MapState<Long, Long> waiting;
    private transient ValueState<Long> seen;
    private transient MapState<Long, Long> latest;
    private final boolean moreExpires;

    /** Legs may differ in this, and then switch a TTL on or off. */
    Delays(boolean moreExpires) {
      this.moreExpires = moreExpires;
    }

    @Override
    public void open(OpenContext context) {
      StateTtlConfig day = StateTtlConfig.newBuilder(Duration.ofDays(1)).build();
      MapStateDescriptor<Long, Long> map = new MapStateDescriptor<>("due", Types.LONG, Types.LONG);
      ValueStateDescriptor<Long> count = new ValueStateDescriptor<>("seen", Types.LONG);
      map.enableTimeToLive(day);
      MapStateDescriptor<Long, Long> last =
          new MapStateDescriptor<>("last", Types.LONG, Types.LONG);
      if (moreExpires) {
        count.enableTimeToLive(day);
        last.enableTimeToLive(day);
      }
      latest = getRuntimeContext().getMapState(last);
      waiting = getRuntimeContext().getMapState(map);
      seen = getRuntimeContext().getState(count);
    }

    @Override
    public void processElement(Event event, Context context, Collector<Long> out) throws Exception {
      long count = seen.value() == null ? 1 : seen.value() + 1;
      seen.update(count);
      out.collect(Objects.requireNonNullElse(latest.get(count % 2), -1L));
      latest.put(count % 2, event.time());
      waiting.put(event.time() + SPAN, event.amount() * count);
      context.timerService().registerEventTimeTimer(event.time() + SPAN);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<Long> out) throws Exception {
      out.collect(time << 32 ^ waiting.get(time));
      waiting.remove(time);
    }
  }

  /** Each subtask stores the same bytes, and a restore must still find those of each. */
  private static final class Amounts extends RichMapFunction<Event, Long>
      implements CheckpointedFunction {
    private static final long serialVersionUID = 1L;
    private transient ListState<Integer> parallelisms;

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      parallelisms = context.getOperatorStateStore()
          .getUnionListState(new ListStateDescriptor<>("parallelism", Types.INT));
      List<Integer> all = new ArrayList<>();
      parallelisms.get().forEach(all::add);
      checkState(!context.isRestored() || all.size() == all.get(0), "Union state is %s.", all);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      parallelisms.update(List.of(getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks()));
    }

    @Override
    public Long map(Event sum) {
      return sum.amount();
    }
  }

  /** Sums up results in a way that their order does not change, in operator state. */
  private static final class Digest extends RichFlatMapFunction<Long, Long>
      implements CheckpointedFunction {
    private static final long serialVersionUID = 1L;
    private final LongCounter count = new LongCounter();
    private final LongCounter sum = new LongCounter();
    private transient ListState<Long> stored;

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      stored = context.getOperatorStateStore()
          .getListState(new ListStateDescriptor<>("digest", Types.LONG));
      List<Long> both = new ArrayList<>();
      stored.get().forEach(both::add);
      if (!both.isEmpty()) {
        count.add(both.get(0));
        sum.add(both.get(1));
      }
      getRuntimeContext().addAccumulator("count", count);
      getRuntimeContext().addAccumulator("sum", sum);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      stored.update(List.of(count.getLocalValue(), sum.getLocalValue()));
    }

    @Override
    public void flatMap(Long result, Collector<Long> out) {
      count.add(1L);
      sum.add(new SplittableRandom(result).nextLong());
    }
  }
}
