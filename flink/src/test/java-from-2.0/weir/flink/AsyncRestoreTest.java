package weir.flink;

import static org.apache.flink.api.common.state.StateTtlConfig.DISABLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.flink.AsyncStates.TEXT;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.testutils.statemigration.TestType;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.StateMigrationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** State V2 restores what State V1 and the release stored, and State V1 what State V2 stored. */
final class AsyncRestoreTest {
  private static final StateTtlConfig SECOND =
      StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build();

  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();

  private AsyncTask open(KeyedStateHandle... handles) throws Exception {
    return new AsyncTask(Subtask.weir(folder).async().clock(now::get).open(handles), 100);
  }

  private static InternalPriorityQueue<TimerHeapInternalTimer<String, String>> timers(
      AsyncTask task) {
    return task.backend.create("_timer_state/event_test", new TimerSerializer<>(TEXT, TEXT));
  }

  /** The descriptors of State V1 for what {@link AsyncStates} has. */
  private static final class Descriptors {
    final ValueStateDescriptor<String> value = new ValueStateDescriptor<>("value", TEXT);
    final ListStateDescriptor<String> list = new ListStateDescriptor<>("list", TEXT);
    final MapStateDescriptor<String, String> map = new MapStateDescriptor<>("map", TEXT, TEXT);
    final ReducingStateDescriptor<String> reduced =
        new ReducingStateDescriptor<>("reduced", String::concat, TEXT);
    final AggregatingStateDescriptor<String, String, String> aggregated =
        new AggregatingStateDescriptor<>("aggregated", new AsyncStates.Join(), TEXT);

    Descriptors(StateTtlConfig ttl) {
      if (ttl.isEnabled()) {
        List.<StateDescriptor<?, ?>>of(value, list, map, reduced, aggregated)
            .forEach(state -> state.enableTimeToLive(ttl));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"weir,checkpoint,true", "weir,native,false", "weir,canonical,true",
      "heap,canonical,false"})
  void stateMovesFromV1AndBack(String type, String kind, boolean expires) throws Exception {
    StateTtlConfig ttl = expires ? SECOND : DISABLED;
    Descriptors v1 = new Descriptors(ttl);
    KeyedStateHandle saved;
    try (Subtask first = Subtask.of(type, folder).clock(now::get).open()) {
      first.state("k", v1.value).update("a");
      first.state("k", v1.list).add("a");
      first.state("k", v1.map).put("m", "a");
      first.state("k", v1.reduced).add("a");
      first.state("k", v1.aggregated).add("a");
      saved = first.save(kind);
    }
    now.set(500);
    try (AsyncTask second = open(saved)) {
      AsyncStates states = new AsyncStates(second, ttl);
      assertThat(second.call("k", states::read)).isEqualTo("a a a a a");
      second.run("k", () -> states.write("b"));
      saved = second.save(kind.equals("native") ? kind : "checkpoint");
    }
    now.set(1_000);
    try (Subtask third = Subtask.weir(folder).clock(now::get).open(saved)) {
      assertThat(third.state("k", v1.value).value()).isEqualTo("b");
      assertThat(String.join("", third.state("k", v1.list).get())).isEqualTo(expires ? "b" : "ab");
      assertThat(third.state("k", v1.map).get("m")).isEqualTo("b");
      assertThat(third.state("k", v1.reduced).get()).isEqualTo("ab");
      assertThat(third.state("k", v1.aggregated).get()).isEqualTo("ab");
      third.checkpoint(1);
      assertThat(third.gauge("diskBytesWritten")).as("rewritten").isLessThan(expires ? 4096 : 1);
    }
  }

  /** Format 1 has no timestamps for State V2, so there entries live from the restore. */
  @ParameterizedTest
  @CsvSource({"1,5000", "2,5500"})
  void storedEntriesLiveForTheirSecond(int format, long restoredAt) throws Exception {
    now.set(restoredAt);
    try (AsyncTask task = open(ReleasedCheckpointTest.read(format, "async"))) {
      AsyncStates states = new AsyncStates(task, SECOND);
      assertThat(timers(task).poll()).isEqualTo(new TimerHeapInternalTimer<>(7, "k", "n"));
      now.set(5_999);
      assertThat(task.call("k", states::read)).isEqualTo("b ab b ab ab");
      now.set(6_000);
      assertThat(task.call("k", states::read)).isEqualTo("- - - - -");
    }
  }

  private static <T> ValueState<T> value(AsyncTask task, TypeSerializer<T> type) throws Exception {
    return task.state(
        new org.apache.flink.api.common.state.v2.ValueStateDescriptor<>("s", type), SECOND);
  }

  @Test
  void valuesMigrateOrAreRefused() throws Exception {
    KeyedStateHandle saved;
    try (AsyncTask task = open()) {
      ValueState<TestType> value = value(task, new TestType.V1TestTypeSerializer());
      task.run("k", () -> value.asyncUpdate(new TestType("t", 1)));
      saved = task.save("checkpoint");
    }
    now.set(999);
    try (AsyncTask task = open(saved)) {
      assertThatThrownBy(() -> value(task, LongSerializer.INSTANCE))
          .isInstanceOf(StateMigrationException.class);
      ValueState<TestType> value = value(task, new TestType.V2TestTypeSerializer());
      assertThat(task.await("k", value::asyncValue)).isEqualTo(new TestType("t", 1));
      now.set(1_000);
      assertThat(task.await("k", value::asyncValue)).isNull();
    }
  }

  /** The argument is a folder for the fixture of a new format. */
  public static void main(String[] args) throws Exception {
    Path folder = Paths.get(args[0]);
    Subtask.Builder weir = Subtask.weir(folder).async().inline().clock(() -> 5_000);
    try (AsyncTask task = new AsyncTask(weir.open(), 100)) {
      AsyncStates states = new AsyncStates(task, SECOND);
      task.run("k", () -> List.of("a", "b").forEach(states::write));
      timers(task).add(new TimerHeapInternalTimer<>(7, "k", "n"));
      ReleasedCheckpointTest.write(folder.resolve("async"), List.of(task.save("checkpoint")));
    }
  }
}
