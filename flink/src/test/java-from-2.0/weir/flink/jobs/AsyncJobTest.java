package weir.flink.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.v2.ListState;
import org.apache.flink.api.common.state.v2.ListStateDescriptor;
import org.apache.flink.api.common.state.v2.MapState;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs with State V2. Weir has so little memory that it reads from its files. */
class AsyncJobTest {
  private static JobRunner heap;
  private static JobRunner weir;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    heap = new JobRunner(Backend.HEAP, 1, folder.resolve("heap"));
    weir = new JobRunner(Backend.WEIR, 1, folder.resolve("weir"), Map.of(
        "table.exec.async-state.enabled", "true", "execution.checkpointing.interval", "200ms"));
  }

  @AfterAll
  static void stop() {
    heap.close();
    weir.close();
  }

  private static void expectResultsOfTheHeap(
      Function<StreamExecutionEnvironment, DataStream<Long>> job) throws Exception {
    String expected = heap.run(job).digest;
    assertThat(expected).doesNotStartWith("0/");
    assertThat(weir.run(job).digest).isEqualTo(expected);
  }

  /** Counts each key's amounts, and yields its payloads when the stream ends. */
  private static final class Collect extends KeyedProcessFunction<Long, Event, Long> {
    private static final long serialVersionUID = 1L;
    private transient MapState<Long, Long> counts;
    private transient ListState<byte[]> payloads;

    @Override
    public void open(OpenContext context) {
      counts = getRuntimeContext()
          .getMapState(new MapStateDescriptor<>("counts", Types.LONG, Types.LONG));
      payloads =
          getRuntimeContext().getListState(new ListStateDescriptor<>("payloads", byte[].class));
    }

    @Override
    public void processElement(Event event, Context context, Collector<Long> out) {
      context.timerService().registerEventTimeTimer(Long.MAX_VALUE - 1);
      payloads.asyncAdd(event.payload());
      long digit = event.amount() % 10;
      counts.asyncGet(digit).thenAccept(count -> {
        counts.asyncPut(digit, count == null ? 1 : count + 1);
        out.collect(count == null ? digit : count * event.time());
      });
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<Long> out) {
      payloads.asyncGet().thenAccept(all -> all.onNext(payload -> {
        out.collect(context.getCurrentKey() * payload[0]);
      }));
      counts.asyncEntries().thenAccept(all -> all.onNext(entry -> {
        out.collect(entry.getKey() * entry.getValue());
      }));
    }
  }

  @Test
  void dataStreamJobWithTimers() throws Exception {
    expectResultsOfTheHeap(env -> Workload.uniform(10_000, 2_000, 0).stream(env)
        .keyBy(Event::key).enableAsyncState().process(new Collect()));
  }

  @Test
  void sqlJoinAndAggregate() throws Exception {
    expectResultsOfTheHeap(env -> {
      StreamTableEnvironment tables = StreamTableEnvironment.create(env);
      tables.createTemporaryView("events", env.fromSequence(1, 6_000)
          .map(id -> Tuple2.of(id % 2_000, id), Types.TUPLE(Types.LONG, Types.LONG)));
      DataStream<Long> joined = tables.toDataStream(tables.sqlQuery(
              "SELECT a.f1 * 10000 + b.f1 FROM events a JOIN events b ON a.f0 = b.f0"))
          .map(row -> row.<Long>getFieldAs(0));
      DataStream<Long> sums = tables
          .toChangelogStream(tables.sqlQuery("SELECT f0, SUM(f1) FROM events GROUP BY f0"))
          .map(row -> row.<Long>getFieldAs(1));
      if (env.getConfiguration().toMap().containsKey("table.exec.async-state.enabled")) {
        assertThat(env.getStreamGraph(false).getStreamNodes())
            .filteredOn(node -> node.getStateKeySerializer() != null)
            .hasSize(2)
            .allMatch(node -> node.getOperator().getClass().getSimpleName().startsWith("Async"));
      }
      return joined.union(sums);
    });
  }

  /** Yields each record that finds no value, and pauses for longer than the TTL. */
  private static final class Forget extends KeyedProcessFunction<Long, Long, Long> {
    private static final long serialVersionUID = 1L;
    private transient ValueState<Long> last;

    @Override
    public void open(OpenContext context) {
      ValueStateDescriptor<Long> state = new ValueStateDescriptor<>("last", Types.LONG);
      state.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build());
      last = getRuntimeContext().getState(state);
    }

    @Override
    public void processElement(Long record, Context context, Collector<Long> out) {
      last.asyncValue().thenAccept(found -> {
        if (found == null) {
          out.collect(record);
        }
        last.asyncUpdate(record).thenAccept(done -> Thread.sleep(record == 1 ? 1_100 : 0));
      });
    }
  }

  @Test
  void valueIsGoneAfterItsTtl() throws Exception {
    assertThat(weir.run(env -> env.fromData(1L, 2L).keyBy(record -> 0L).enableAsyncState()
        .process(new Forget())).digest).startsWith("2/");
  }
}
