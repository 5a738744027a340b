package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.state.forst.ForStStateBackend;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weir.flink.AsyncHistory.Step;

/** Plays the same random history of State V2 on ForSt and on Weir, and compares every answer. */
class AsyncDifferentialTest {
  private static final StateTtlConfig TTL =
      StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build();

  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();

  /** The subtasks of one backend. */
  private final class Job {
    private final boolean isForSt;
    private final long memory;
    private final boolean waits;
    private final List<AsyncTask> tasks = new ArrayList<>();
    private final List<AsyncStates> plain = new ArrayList<>();
    private final List<AsyncStates> expiring = new ArrayList<>();
    private final Map<Step, String> answers = new HashMap<>();
    private int runs;

    /** Unless it {@code waits}, a record makes its next call without the answer to the last. */
    Job(boolean isForSt, long memory, boolean waits) {
      this.isForSt = isForSt;
      this.memory = memory;
      this.waits = waits;
    }

    void restart(String kind, int parallelism, int batchSize) throws Exception {
      List<KeyedStateHandle> handles = new ArrayList<>();
      for (AsyncTask task : tasks) {
        handles.add(task.save(kind));
      }
      stop();
      for (int index = 0; index < parallelism; index++) {
        StateBackend type = isForSt ? new ForStStateBackend() : new WeirStateBackend();
        Path own = folder.resolve(type.getName() + waits + runs++);
        AsyncTask task = new AsyncTask(new Subtask.Builder(type, own).async().clock(now::get)
            .memory(memory).instance(index, parallelism)
            .open(handles.toArray(new KeyedStateHandle[0])), batchSize);
        tasks.add(task);
        plain.add(new AsyncStates(task, StateTtlConfig.DISABLED));
        expiring.add(new AsyncStates(task, TTL, "expiring "));
      }
    }

    void process(String key, List<Step> steps) {
      int index =
          KeyGroupRangeAssignment.assignKeyToParallelOperator(key, Subtask.GROUPS, tasks.size());
      tasks.get(index).process(key, () -> play(index, steps));
    }

    private void play(int index, List<Step> steps) {
      if (steps.isEmpty()) {
        return;
      }
      Step step = steps.get(0);
      List<Step> rest = steps.subList(1, steps.size());
      StateFuture<Void> answered = step
          .apply((step.expires ? expiring : plain).get(index), isForSt)
          .thenAccept(answer -> answers.put(step, String.valueOf(answer)));
      if (waits || step.takesSeveralBatches) {
        answered.thenAccept(done -> play(index, rest));
      } else {
        play(index, rest);
      }
    }

    void stop() throws Exception {
      for (AsyncTask task : tasks) {
        task.close();
      }
      List.of(tasks, plain, expiring).forEach(List::clear);
    }
  }

  static IntStream seeds() {
    int first = Integer.parseInt(System.getenv().getOrDefault("WEIR_FIRST_SEED", "1"));
    int count = Integer.parseInt(System.getenv().getOrDefault("WEIR_SEEDS", "6"));
    return IntStream.range(first, first + count);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void answersAsForStDoes(int seed) throws Exception {
    Random random = new Random(seed);
    List<Job> jobs = List.of(new Job(true, 64 << 20, true), new Job(false, 8 << 20, true),
        new Job(false, 1 << 20, false));
    try {
      for (int round = 0; round < 16; round++) {
        if (round % 4 == 0) {
          String kind = random.nextBoolean() ? "checkpoint" : "native";
          int parallelism = 1 + random.nextInt(3);
          int batchSize = 1 + random.nextInt(random.nextBoolean() ? 4 : 100);
          for (Job job : jobs) {
            job.restart(kind, parallelism, batchSize);
          }
        }
        playRound(jobs, random, "seed " + seed + ", round " + round);
        now.addAndGet(100L * random.nextInt(7));
      }
    } finally {
      for (Job job : jobs) {
        job.stop();
      }
    }
  }

  private static void playRound(List<Job> jobs, Random random, String place) {
    AsyncHistory history = new AsyncHistory(random);
    Map<String, List<Step>> byKey = new HashMap<>();
    for (int record = 0; record < 150; record++) {
      String key = "key" + random.nextInt(12);
      List<Step> steps =
          Stream.generate(history::next).limit(1 + random.nextInt(6)).collect(Collectors.toList());
      byKey.computeIfAbsent(key, unused -> new ArrayList<>()).addAll(steps);
      jobs.forEach(job -> job.process(key, steps));
    }
    jobs.forEach(job -> job.tasks.forEach(AsyncTask::drain));
    byKey.forEach((key, steps) -> {
      for (Step step : steps) {
        String expected = jobs.get(0).answers.get(step);
        for (Job weir : jobs.subList(1, jobs.size())) {
          assertThat(weir.answers.get(step))
              .as("%s, %s, step %d: %s", place, key, steps.indexOf(step), step.name)
              .isNotNull().isEqualTo(expected);
        }
      }
    });
  }
}
