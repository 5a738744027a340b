package weir.flink;

import static org.apache.flink.api.common.state.StateTtlConfig.DISABLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.flink.AsyncStates.TEXT;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.v2.MapState;
import org.apache.flink.api.common.state.v2.ReducingState;
import org.apache.flink.api.common.state.v2.ReducingStateDescriptor;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.IntPrimitiveArraySerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the requests of State V2 run: in batches, in their order, and what comes of a failure. */
class AsyncStateTest {
  private static final int BATCH = 500;

  @TempDir private Path folder;
  private AsyncTask task;
  private AsyncStates states;

  @BeforeEach
  void open() throws Exception {
    open(BATCH);
  }

  private void open(int batchSize) throws Exception {
    task = new AsyncTask(Subtask.weir(folder).async().open(), batchSize);
    states = new AsyncStates(task, DISABLED);
  }

  @AfterEach
  void close() throws Exception {
    task.close();
  }

  private List<Long> counts() {
    return List.of("batches", "requestsInBatches", "requestsAlone", "readsPrefetched").stream()
        .map(name -> (long) task.subtask.gauge(name)).collect(Collectors.toList());
  }

  @Test
  void batchCrossesOnceAndPrefetchesEachRead() {
    List<Object> answers = new ArrayList<>();
    for (int key = 0; key < BATCH / 10; key++) {
      assertThat(counts()).containsOnly(0L);
      task.process("key" + key, () -> {
        states.value.asyncUpdate("v");
        states.list.asyncAdd("v");
        states.map.asyncPut("m", "v");
        states.reduced.asyncUpdateInternal("v");
        states.value.asyncValue().thenAccept(answers::add);
        AsyncTask.collect(states.list.asyncGet()).thenAccept(answers::addAll);
        states.map.asyncGet("m").thenAccept(answers::add);
        AsyncTask.collect(states.map.asyncValues()).thenAccept(answers::addAll);
        states.reduced.asyncGet().thenAccept(answers::add);
        states.aggregated.asyncGet().thenAccept(result -> assertThat(result).isNull());
      });
    }
    task.drain();
    assertThat(answers).hasSize(BATCH / 2).containsOnly("v");
    assertThat(counts()).containsExactly(1L, 500L, 0L, 300L);
  }

  @Test
  void foldIsReadInTheBatchAndWrittenAfterIt() {
    IntStream.range(0, BATCH)
        .forEach(key -> task.process("key" + key, () -> states.aggregated.asyncAdd("v")));
    assertThat(counts()).containsExactly(1L, 500L, 500L, 500L);
  }

  @Test
  void requestsOfARecordTakeEffectInTheirOrder() {
    assertThat(task.call("k", () -> {
      states.write("a");
      states.write("b");
      return states.read();
    })).isEqualTo("b ab b ab ab");
    assertThat(task.await("k", () -> {
      states.reduced.asyncAdd("c");
      states.reduced.asyncAdd("d");
      return states.reduced.asyncGet();
    })).isEqualTo("abcd");
  }

  @Test
  void jobMayChangeWhatItHasPassed() throws Exception {
    IntPrimitiveArraySerializer type = IntPrimitiveArraySerializer.INSTANCE;
    ValueState<int[]> value = task.state(new ValueStateDescriptor<>("array", type), DISABLED);
    ReducingState<int[]> last =
        task.state(new ReducingStateDescriptor<>("last", (old, next) -> next, type), DISABLED);
    task.run("k", () -> {
      int[] array = {1};
      value.asyncUpdate(array);
      last.asyncAdd(array);
      array[0] = 2;
    });
    assertThat(task.call("k", value::value)).containsExactly(1);
    assertThat(task.call("k", last::get)).containsExactly(1);
  }

  @Test
  void functionThatUsesStateSeesItsOwnRecord() throws Exception {
    ReducingState<String> reduced = task.state(new ReducingStateDescriptor<>("s", (old, next) -> {
      IntStream.range(0, BATCH).forEach(count -> states.list.asyncAdd(next));
      return old + states.value.value();
    }, TEXT), DISABLED);
    for (String key : List.of("a", "b", "c")) {
      task.process(key, () -> {
        states.value.asyncUpdate(key);
        reduced.asyncAdd("first ");
        reduced.asyncAdd(key);
      });
    }
    for (String key : List.of("a", "b", "c")) {
      assertThat(task.await(key, reduced::asyncGet)).isEqualTo("first " + key);
      assertThat(task.call(key, states.list::get)).hasSize(BATCH).containsOnly(key);
    }
  }

  @Test
  void batchOfLargeValuesCrossesInParts() {
    String large = "x".repeat(1 << 20);
    List<String> keys = IntStream.range(0, 12).mapToObj(n -> "k" + n).collect(Collectors.toList());
    keys.forEach(key -> task.process(key, () -> states.value.asyncUpdate(key + large)));
    task.drain();
    assertThat(counts()).containsExactly(4L, 12L, 0L, 0L);
    Map<String, String> found = new HashMap<>();
    keys.forEach(key -> task.process(
        key, () -> states.value.asyncValue().thenAccept(value -> found.put(key, value))));
    task.drain();
    assertThat(counts()).containsExactly(5L, 16L, 8L, 12L);
    keys.forEach(key -> assertThat(found.get(key).equals(key + large)).as(key).isTrue());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, BATCH})
  void largeMapLoadsInPages(int batchSize) throws Exception {
    close();
    open(batchSize);
    MapState<String, String> map = states.map;
    Map<String, String> entries = IntStream.range(100_000, 200_000).boxed()
        .collect(Collectors.toMap(String::valueOf, String::valueOf));
    task.run("k", () -> map.asyncPutAll(entries));
    long before = counts().get(0);
    List<String> keys = task.await("k", () -> AsyncTask.collect(map.asyncKeys()));
    assertThat(keys).isEqualTo(entries.keySet().stream().sorted().collect(Collectors.toList()));
    assertThat(counts().get(0) - before).isBetween(8L, 20L);
    task.run("k", () -> {
      for (Iterator<String> values = map.values().iterator(); values.hasNext();) {
        if (!values.next().equals("150000")) {
          values.remove();
        }
      }
    });
    assertThat(task.await("k", () -> AsyncTask.collect(map.asyncKeys()))).containsExactly("150000");
  }

  @Test
  void iteratorDoesNotOvertakeAnEarlierRequest() {
    task.run("k", () -> {
      states.map.asyncPut("m", "first");
      Map.Entry<String, String> entry = states.map.iterator().next();
      states.map.asyncPut("m", "second");
      entry.setValue("third");
    });
    assertThat(task.call("k", () -> states.map.get("m"))).isEqualTo("third");
  }

  @Test
  void mapHoldsNullsButForThoseThatArePutAsynchronously() {
    task.run("k", () -> {
      states.map.put("m", null);
      states.map.put("removed", "v");
      states.map.asyncPut("removed", null);
    });
    assertThat(task.await("k", () -> states.map.asyncContains("m"))).isTrue();
    assertThat(task.await("k", () -> AsyncTask.collect(states.map.asyncValues())))
        .containsExactly((String) null);
  }

  private ReducingState<String> failing() throws Exception {
    return task.state(new ReducingStateDescriptor<>("failing", (old, next) -> {
      throw new ArithmeticException();
    }, TEXT), DISABLED);
  }

  @Test
  void callThatFailsAtOnceChangesNothing() throws Exception {
    ReducingState<String> failing = failing();
    task.run("k", () -> {
      failing.add("v");
      assertThatThrownBy(() -> failing.add("w")).isInstanceOf(ArithmeticException.class);
      assertThatThrownBy(() -> states.list.asyncAdd(null)).hasMessageContaining("null");
      assertThat(failing.get()).isEqualTo("v");
      assertThat(states.list.get()).isNull();
    });
    assertThat(task.save("checkpoint")).isNotNull();
  }

  @Test
  void batchThatFailsFailsTheTaskAndEveryLaterCheckpoint() throws Exception {
    ReducingState<String> failing = failing();
    task.process("k", () -> {
      failing.asyncAdd("v");
      failing.asyncAdd("w");
    });
    assertThatThrownBy(task::drain).isInstanceOf(ArithmeticException.class);
    assertThat(task.failures).singleElement().isInstanceOf(ArithmeticException.class);
    assertThatThrownBy(() -> task.subtask.checkpoint(1))
        .hasRootCauseInstanceOf(ArithmeticException.class);
  }

  @Test
  void batchForADisposedBackendFailsTheTask() {
    task.process("k", () -> states.write("v"));
    task.backend.dispose();
    assertThatThrownBy(task::drain).hasMessageContaining("closed");
    assertThat(task.failures).hasSize(1);
  }
}
