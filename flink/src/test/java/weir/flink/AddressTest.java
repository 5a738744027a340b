package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.MergingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.internal.InternalMergingState;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.util.FlinkRuntimeException;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Entries land at the key and namespace at which the RocksDB backend puts them. */
class AddressTest {
  private static final StringSerializer TEXT = StringSerializer.INSTANCE;
  private static final ValueStateDescriptor<Integer> COUNT =
      new ValueStateDescriptor<>("count", Types.INT);

  @TempDir private Path folder;
  private final TypeSerializer<Tuple1<String>> tuples =
      Types.<Tuple1<String>>TUPLE(Types.STRING).createSerializer(new SerializerConfigImpl());

  @ParameterizedTest
  @ValueSource(strings = {"weir", "rocksdb"})
  void keyThatTheJobChangesCountsAsItWasWhenSelected(String type) throws Exception {
    List<Integer> counts = new ArrayList<>();
    try (Subtask subtask = Subtask.of(type, folder).keys(tuples).open()) {
      for (int record = 0; record < 3; record++) {
        Tuple1<String> key = Tuple1.of("a");
        subtask.select(key);
        key.f0 = "changed " + record;
        ValueState<Integer> count = subtask.stateIn("n", COUNT);
        count.update(count.value() == null ? 1 : count.value() + 1);
        counts.add(count.value());
      }
    }
    assertThat(counts).containsExactly(1, 2, 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"weir", "rocksdb"})
  void timerHasItsKeyAsItWasWhenRegistered(String type) throws Exception {
    try (Subtask subtask = Subtask.of(type, folder).keys(tuples).open()) {
      InternalPriorityQueue<TimerHeapInternalTimer<Tuple1<String>, String>> timers =
          subtask.timers(tuples, TEXT);
      Tuple1<String> key = Tuple1.of("a");
      subtask.select(key);
      timers.add(new TimerHeapInternalTimer<>(1, key, "n"));
      key.f0 = "b";
      timers.add(new TimerHeapInternalTimer<>(1, key, "n"));
      List<String> fired = new ArrayList<>();
      while (!timers.isEmpty()) {
        fired.add(timers.poll().getKey().f0);
      }
      assertThat(fired).containsExactlyInAnyOrder("a", "b");
    }
  }

  @ParameterizedTest
  @CsvSource({"weir,true", "weir,false", "rocksdb,true", "rocksdb,false"})
  @SuppressWarnings("unchecked")
  void functionThatUsesAnotherNamespaceLeavesItsResultInItsOwn(String type, boolean reduces)
      throws Exception {
    try (Subtask subtask = Subtask.of(type, folder).open()) {
      BinaryOperator<String> join = (first, second) -> {
        try {
          subtask.stateIn("elsewhere", COUNT).update(1);
        } catch (Exception e) {
          throw new FlinkRuntimeException(e);
        }
        return first + second;
      };
      StateDescriptor<? extends MergingState<String, String>, String> joined = reduces
          ? new ReducingStateDescriptor<>("joined", join::apply, TEXT)
          : new AggregatingStateDescriptor<>("joined", new Joining(join), TEXT);
      subtask.state("k", joined).add("a");
      subtask.stateIn("n", joined).add("b");
      assertThat(subtask.stateIn("n", joined).get()).isEqualTo("ab");

      subtask.stateIn("first", joined).add("c");
      subtask.stateIn("second", joined).add("d");
      ((InternalMergingState<?, String, ?, ?, ?>) subtask.stateIn("n", joined))
          .mergeNamespaces("n", List.of("first", "second"));
      assertThat(subtask.stateIn("n", joined).get()).isEqualTo("cdab");
      assertThat(subtask.stateIn("elsewhere", joined).get()).isNull();
    }
  }

  @ParameterizedTest
  @CsvSource({"weir,checkpoint,weir", "weir,native,weir", "weir,canonical,rocksdb",
      "rocksdb,canonical,weir"})
  void keysNamespacesAndMapKeysMayBeAsLongAsValues(String from, String kind, String to)
      throws Exception {
    List<String> texts = List.of("x".repeat(3 << 20) + "1", "x".repeat(3 << 20) + "2");
    MapStateDescriptor<String, String> map = new MapStateDescriptor<>("map", TEXT, TEXT);
    KeyedStateHandle saved;
    try (Subtask subtask = Subtask.of(from, folder).open()) {
      for (String text : texts) {
        subtask.state("k", map).put(text, "v");
        subtask.select(text);
        subtask.stateIn(text, COUNT).update(texts.indexOf(text));
        subtask.timers(TEXT, TEXT)
            .add(new TimerHeapInternalTimer<>(texts.indexOf(text), text, text));
      }
      saved = subtask.save(kind);
    }
    // The comparisons are not AssertJ's, whose messages would hold the megabytes.
    try (Subtask subtask = Subtask.of(to, folder).open(saved)) {
      List<String> mapKeys = new ArrayList<>();
      subtask.state("k", map).keys().forEach(mapKeys::add);
      assertThat(mapKeys.equals(texts)).isTrue();
      InternalPriorityQueue<TimerHeapInternalTimer<String, String>> timers =
          subtask.timers(TEXT, TEXT);
      for (String text : texts) {
        int number = texts.indexOf(text);
        assertThat(subtask.state("k", map).get(text)).isEqualTo("v");
        subtask.select(text);
        assertThat(subtask.stateIn(text, COUNT).value()).isEqualTo(number);
        assertThat(timers.poll().equals(new TimerHeapInternalTimer<>(number, text, text))).isTrue();
      }
    }
  }

  private static final class Joining implements AggregateFunction<String, String, String> {
    private static final long serialVersionUID = 1L;
    private final transient BinaryOperator<String> join;

    Joining(BinaryOperator<String> join) {
      this.join = join;
    }

    @Override
    public String createAccumulator() {
      return join.apply("", "");
    }

    @Override
    public String add(String value, String accumulator) {
      return join.apply(accumulator, value);
    }

    @Override
    public String getResult(String accumulator) {
      return accumulator;
    }

    @Override
    public String merge(String first, String second) {
      return join.apply(first, second);
    }
  }
}
