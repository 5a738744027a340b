package weir.flink;

import static org.apache.flink.api.common.state.StateTtlConfig.DISABLED;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.asyncprocessing.MockStateExecutor;
import org.apache.flink.runtime.state.v2.AbstractValueState;
import org.apache.flink.state.forst.ForStStateBackend;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Times records that each read a resident counter of State V2 and write it back, through Flink's
 * controller. The arguments are the way, and the records in each of five passes. The best counts.
 */
final class AsyncBenchmark {
  private static final int KEYS = 100_000;
  private static final int BATCH = 1000; // Flink's default.
  private static final long MEMORY = 256 << 20;

  private AsyncBenchmark() {}

  /** The controller alone has no state, and answers each request with null. */
  private static AsyncTask open(String way, Path folder) throws Exception {
    Subtask.Builder weir = Subtask.weir(folder).memory(MEMORY);
    switch (way) {
      case "adaptor":
        return new AsyncTask(weir.open(), BATCH);
      case "controller":
        return new AsyncTask(weir.async().open(), BATCH, new MockStateExecutor());
      case "forst":
        return new AsyncTask(
            new Subtask.Builder(new ForStStateBackend(), folder).memory(MEMORY).async().open(),
            BATCH);
      default:
        return new AsyncTask(weir.async().open(), BATCH);
    }
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  private static void measure(String way, AsyncTask task, ValueState<Long> counter, int records) {
    String[] keys = IntStream.range(0, KEYS).mapToObj(key -> "key" + key).toArray(String[]::new);
    ThrowingRunnable<Exception> body = way.equals("no-state")
        ? () -> { }
        : () -> counter.asyncValue()
            .thenAccept(count -> counter.asyncUpdate(count == null ? 1 : count + 1));
    SplittableRandom random = new SplittableRandom(1);
    long wall = Long.MAX_VALUE;
    long cpu = Long.MAX_VALUE;
    for (int pass = 0; pass < 5; pass++) {
      long wallBefore = System.nanoTime();
      long cpuBefore = cpuNanos();
      for (int record = 0; record < records; record++) {
        task.process(keys[random.nextInt(KEYS)], body);
      }
      task.drain();
      wall = Math.min(wall, System.nanoTime() - wallBefore);
      cpu = Math.min(cpu, cpuNanos() - cpuBefore);
    }
    System.out.printf("%-10s %6d ns a record, %6d ns of CPU%n", way, wall / records, cpu / records);
  }

  public static void main(String[] args) throws Exception {
    String way = args[0];
    Path folder = Files.createTempDirectory("weir-async");
    try (AsyncTask task = open(way, folder)) {
      ValueState<Long> counter = way.equals("controller")
          ? new AbstractValueState<>(task.controller, LongSerializer.INSTANCE)
          : task.state(new ValueStateDescriptor<>("count", LongSerializer.INSTANCE), DISABLED);
      measure(way, task, counter, Integer.parseInt(args[1]));
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }
}
