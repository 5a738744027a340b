package weir.flink.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.flink.Exports.tool;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A job stops, the tool alone mends one key and widens it, and it goes on with more subtasks. */
class RepairJobTest {
  private static final int KEYS = 40;
  private static final int STOP = 200;
  private static final int END = 300;
  private static final int MENDED_KEY = 7;
  private static final long MENDED_SUM = 1_000_000;
  private static final Map<String, String> NARROW =
      Map.of("parallelism.default", "2", "pipeline.max-parallelism", "2");
  private static final Map<String, String> WIDE =
      Map.of("parallelism.default", "3", "pipeline.max-parallelism", "720");

  @TempDir private Path folder;

  /** The sum of the numbers below {@code end} that have the key. */
  private static long sumOf(long key, long end) {
    long sum = key == MENDED_KEY && end >= STOP ? MENDED_SUM : 0;
    for (long n = sum == 0 ? key : STOP + key; n < end; n += KEYS) {
      sum += n;
    }
    return sum;
  }

  private Path repair(Path savepoint, String state, String key) throws Exception {
    long stored = sumOf(MENDED_KEY, STOP - 1);
    Path patch = folder.resolve("patch.jsonl");
    String line = tool("query", savepoint, "--state", state, "--key", key);
    Files.writeString(patch, line.replaceFirst("(\"value\":.*)" + stored, "$1" + MENDED_SUM));
    assertThat(tool("patch", savepoint, patch, "--to", folder.resolve("mended")))
        .contains("0 added, 1 changed, 0 removed");
    Path wide = folder.resolve("wide");
    tool("rescale", folder.resolve("mended"), "--max-parallelism", 720, "--to", wide);
    return wide;
  }

  @ParameterizedTest
  @CsvSource({"WEIR,NATIVE", "ROCKSDB,CANONICAL"})
  void dataStreamJobResumes(Backend backend, SavepointFormatType format) throws Exception {
    List<String> expected = new ArrayList<>();
    for (long n = STOP; n < END; n++) {
      expected.add("sum of " + n % KEYS + " is " + sumOf(n % KEYS, n + 1));
    }
    // The watermark stays five numbers behind.
    for (long n = STOP - 5; n < END - 5; n++) {
      expected.add("timer of " + n % KEYS + " at " + n);
    }
    expected.add("there were " + END / 10);
    try (SqlJob job = new SqlJob(backend)) {
      job.start(RepairJobTest::sums, NARROW, 0, STOP, null);
      Path repaired = repair(job.stop(folder, format), "sum", "user " + MENDED_KEY);
      job.start(RepairJobTest::sums, WIDE, STOP, END, repaired);
      job.stop(folder, format);
      assertThat(job.output()).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @ParameterizedTest
  @CsvSource({"WEIR,NATIVE", "WEIR,CANONICAL"})
  void sqlJobResumes(Backend backend, SavepointFormatType format) throws Exception {
    List<String> sql = List.of("SELECT name, SUM(n) FROM (SELECT CONCAT('user ', CAST(MOD(n, "
        + KEYS + ") AS STRING)) AS name, n FROM numbers) GROUP BY name");
    List<String> expected = new ArrayList<>();
    for (long n = STOP; n < END; n++) {
      expected.add("-U[user " + n % KEYS + ", " + sumOf(n % KEYS, n) + "]");
      expected.add("+U[user " + n % KEYS + ", " + sumOf(n % KEYS, n + 1) + "]");
    }
    try (SqlJob job = new SqlJob(backend)) {
      job.start(sql, NARROW, 0, STOP, null);
      Path repaired = repair(job.stop(folder, format), "accState", "user " + MENDED_KEY);
      job.start(sql, WIDE, STOP, END, repaired);
      job.stop(folder, format);
      assertThat(job.output()).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  /** The count cannot run in parallel, so it must keep its one key group. */
  private static void sums(DataStream<Long> numbers) {
    SqlJob.collect(numbers.keyBy(n -> "user " + n % KEYS, Types.STRING).process(new Sums()));
    SqlJob.collect(numbers.filter(n -> n % 10 == 0).map(n -> 1L, Types.LONG)
        .countWindowAll(END / 10).reduce(Long::sum).map(count -> "there were " + count));
  }

  private static final class Sums extends KeyedProcessFunction<String, Long, String> {
    private static final long serialVersionUID = 1L;
    private transient ValueState<Long> sum;

    @Override
    public void open(OpenContext context) {
      sum = getRuntimeContext().getState(new ValueStateDescriptor<>("sum", Types.LONG));
    }

    @Override
    public void processElement(Long n, Context context, Collector<String> out) throws IOException {
      sum.update(Objects.requireNonNullElse(sum.value(), 0L) + n);
      out.collect("sum of " + n % KEYS + " is " + sum.value());
      context.timerService().registerEventTimeTimer(context.timestamp());
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) {
      String name = context.getCurrentKey().replace("user", "timer of");
      out.collect(name + " at " + time / 1000 % 1000);
    }
  }
}
