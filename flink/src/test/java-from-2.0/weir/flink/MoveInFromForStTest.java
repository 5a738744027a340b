package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MoveInFromForStTest {
  private static final StateTtlConfig SECOND =
      StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build();
  private static final List<String> KEYS = List.of("a", "b", "c", "d", "e", "f", "g", "h");

  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();

  @ParameterizedTest
  @ValueSource(strings = {"checkpoint", "native"})
  void stateV1ComesIn(String kind) throws Exception {
    KeyedStateHandle stored;
    try (Subtask subtask = Subtask.of("forst", folder).open()) {
      SampleState.write(subtask);
      stored = subtask.save(kind);
    }
    for (int index = 0; index < 2; index++) {
      try (Subtask subtask = Subtask.weir(folder).instance(index, 2).open(stored)) {
        SampleState.check(subtask);
      }
    }
  }

  private AsyncTask open(Subtask.Builder builder, KeyedStateHandle... handles) throws Exception {
    return new AsyncTask(builder.async().clock(now::get).open(handles), 100);
  }

  @ParameterizedTest
  @ValueSource(strings = {"checkpoint", "native"})
  void stateV2ComesInWithItsTtl(String kind) throws Exception {
    KeyedStateHandle stored;
    try (AsyncTask task = open(Subtask.of("forst", folder))) {
      AsyncStates plain = new AsyncStates(task, StateTtlConfig.DISABLED);
      AsyncStates expiring = new AsyncStates(task, SECOND, "expiring ");
      for (String key : KEYS) {
        task.run(key, () -> plain.write(key));
        task.run(key, () -> plain.write("2"));
        task.run(key, () -> expiring.write(key));
      }
      stored = task.save(kind);
    }
    now.set(999);
    try (AsyncTask task = open(Subtask.weir(folder), stored)) {
      AsyncStates plain = new AsyncStates(task, StateTtlConfig.DISABLED);
      AsyncStates expiring = new AsyncStates(task, SECOND, "expiring ");
      for (String key : KEYS) {
        assertThat(task.call(key, plain::read)).isEqualTo("2 x2 2 x2 x2".replace("x", key));
        assertThat(task.call(key, expiring::read)).isEqualTo("x x x x x".replace("x", key));
      }
      assertThat(task.subtask.gauge("writesAccepted")).as("rewritten").isZero();
      now.set(1_000);
      assertThat(task.call("a", expiring::read)).isEqualTo("- - - - -");
    }
  }
}
