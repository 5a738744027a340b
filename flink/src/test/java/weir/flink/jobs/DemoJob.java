package weir.flink.jobs;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Sliding windows, session windows and timers over one stream, written exactly once to files. */
final class DemoJob {
  private static final Workload WORKLOAD = Workload.skewed(200_000, 20_000, 10_000);

  private DemoJob() {}

  /** The job crawls for as long as the file {@code brake} exists. */
  static JobGraph build(Backend backend, Path checkpoints, Path output, Path brake) {
    Configuration config = backend.configuration();
    config.addAll(Configuration.fromMap(Map.of(
        "parallelism.default", "2",
        "execution.checkpointing.dir", checkpoints.toUri().toString(),
        "execution.checkpointing.interval", "1s",
        "execution.checkpointing.unaligned.enabled", "true",
        "execution.checkpointing.data-inline-threshold", "1kb")));
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);

    String brakeFile = brake.toString();
    KeyedStream<Event, Long> events = WORKLOAD.stream(env)
        .filter(event -> crawl(event, brakeFile)).setParallelism(1)
        .keyBy(Event::key);
    Duration span = Duration.ofMillis(WORKLOAD.span);
    List<DataStream<String>> results = List.of(
        events.window(SlidingEventTimeWindows.of(span.multipliedBy(6), span.multipliedBy(3)))
            .aggregate(new Totals(), new Describe()),
        events.window(EventTimeSessionWindows.withGap(span))
            .aggregate(new Totals(), new Describe()),
        events.process(new RunningTotal()));
    for (int i = 0; i < results.size(); i++) {
      org.apache.flink.core.fs.Path files =
          new org.apache.flink.core.fs.Path(output.resolve("result-" + i).toUri());
      results.get(i).sinkTo(FileSink.forRowFormat(files, new SimpleStringEncoder<String>())
          .withRollingPolicy(OnCheckpointRollingPolicy.build()).build());
    }
    return env.getStreamGraph().getJobGraph();
  }

  private static boolean crawl(Event event, String brake) throws InterruptedException {
    if (event.time() % 100 == 0 && new File(brake).exists()) {
      Thread.sleep(event.time() < WORKLOAD.events / 2 ? 20 : 200);
    }
    return true;
  }

  private static final class Describe
      extends ProcessWindowFunction<Long, String, Long, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public void process(Long key, Context context, Iterable<Long> totals, Collector<String> out) {
      out.collect(key + " " + context.window() + " " + totals.iterator().next());
    }
  }

  /** Holds each event back until its timer fires, and then adds it to its key's total. */
  private static final class RunningTotal extends KeyedProcessFunction<Long, Event, String> {
    private static final long serialVersionUID = 1L;
    private transient MapState<Long, Long> waiting;
    private transient ReducingState<Long> total;

    @Override
    public void open(OpenContext context) {
      waiting = getRuntimeContext()
          .getMapState(new MapStateDescriptor<>("waiting", Types.LONG, Types.LONG));
      total = getRuntimeContext()
          .getReducingState(new ReducingStateDescriptor<>("total", Long::sum, Types.LONG));
    }

    @Override
    public void processElement(Event event, Context context, Collector<String> out)
        throws Exception {
      waiting.put(event.time() + WORKLOAD.span, event.amount());
      context.timerService().registerEventTimeTimer(event.time() + WORKLOAD.span);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) throws Exception {
      total.add(waiting.get(time));
      waiting.remove(time);
      out.collect(context.getCurrentKey() + " at " + time + " " + total.get());
    }
  }
}
