package weir.flink.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.flink.WeirStateBackend;

/** Whole jobs that read what an earlier run stored. */
class RecoveryTest {
  private static final int RECORDS = 100_000;
  private static final CountDownLatch STORED = new CountDownLatch(RECORDS);
  private static final AtomicLong LAST_COUNT = new AtomicLong();
  private static final AtomicBoolean FAILED = new AtomicBoolean();

  @TempDir private Path folder;

  @Test
  void counterUnderTheChangelogSurvivesAFailover() throws Exception {
    Map<String, String> options = Map.of(
        "state.changelog.enabled", "true",
        "state.changelog.storage", "filesystem",
        "state.changelog.dstl.dfs.base-path", folder.resolve("log").toUri().toString(),
        "state.changelog.periodic-materialize.interval", "150ms",
        "execution.checkpointing.interval", "50ms",
        "restart-strategy.type", "fixed-delay",
        "restart-strategy.fixed-delay.attempts", "1",
        "restart-strategy.fixed-delay.delay", "0s");
    try (JobRunner weir = new JobRunner(Backend.WEIR, 16, folder, options)) {
      weir.run(env -> env.fromSequence(1, RECORDS).keyBy(number -> 0).map(new FailingCounter()));
    }
    assertThat(FAILED).isTrue();
    assertThat(LAST_COUNT).hasValue(RECORDS);
  }

  @Test
  void stateProcessorReadsAllValuesOfASavepointThatIsOlderThanTheirTtl() throws Exception {
    try (JobRunner weir = new JobRunner(Backend.WEIR, 16, folder)) {
      String savepoint = weir.stop(env -> env.fromSequence(0, Long.MAX_VALUE - 1)
          .filter(number -> number < RECORDS).keyBy(number -> number).map(new Keeper()).uid("keep"),
          STORED, folder);
      String read = weir.run(env -> {
        try {
          return SavepointReader.read(env, savepoint, new WeirStateBackend())
              .readKeyedState(OperatorIdentifier.forUid("keep"), new Reader());
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }).digest;
      assertThat(read).isEqualTo(weir.run(env -> env.fromSequence(0, RECORDS - 1)).digest);
    }
  }

  private static ValueStateDescriptor<Long> number(Duration ttl) {
    ValueStateDescriptor<Long> state = new ValueStateDescriptor<>("number", Types.LONG);
    state.enableTimeToLive(StateTtlConfig.newBuilder(ttl).returnExpiredIfNotCleanedUp().build());
    return state;
  }

  /** Fails once, after some checkpoints. Until then it is slow, so that records are left. */
  private static final class FailingCounter extends RichMapFunction<Long, Long>
      implements CheckpointListener {
    private static final long serialVersionUID = 1L;
    private transient ValueState<Long> count;
    private int checkpoints;

    @Override
    public void open(OpenContext context) {
      count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
    }

    @Override
    public Long map(Long number) throws IOException {
      if (!FAILED.get()) {
        LockSupport.parkNanos(100_000);
      }
      count.update(count.value() == null ? 1 : count.value() + 1);
      LAST_COUNT.set(count.value());
      return number;
    }

    @Override
    public void notifyCheckpointComplete(long id) throws IOException {
      if (LAST_COUNT.get() > 0 && ++checkpoints == 3 && !FAILED.getAndSet(true)) {
        throw new IOException("The planned failure.");
      }
    }
  }

  private static final class Keeper extends RichMapFunction<Long, Long> {
    private static final long serialVersionUID = 1L;
    private transient ValueState<Long> state;

    @Override
    public void open(OpenContext context) {
      state = getRuntimeContext().getState(number(Duration.ofDays(1)));
    }

    @Override
    public Long map(Long number) throws IOException {
      state.update(number);
      STORED.countDown();
      return number;
    }
  }

  private static final class Reader extends KeyedStateReaderFunction<Long, Long> {
    private static final long serialVersionUID = 1L;
    private transient ValueState<Long> state;

    @Override
    public void open(OpenContext context) {
      state = getRuntimeContext().getState(number(Duration.ofMillis(1)));
    }

    @Override
    public void readKey(Long key, Context context, Collector<Long> out) throws IOException {
      Long value = state.value();
      if (value != null) {
        out.collect(value);
      }
    }
  }
}
