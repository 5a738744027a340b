package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;

/** All kinds of state and a timer for each of some keys, to write and to check. */
final class SampleState {
  private static final ValueStateDescriptor<String> VALUE =
      new ValueStateDescriptor<>("value", Types.STRING);
  private static final ListStateDescriptor<String> LIST =
      new ListStateDescriptor<>("list", Types.STRING);
  private static final MapStateDescriptor<Integer, String> MAP =
      new MapStateDescriptor<>("map", Types.INT, Types.STRING);
  private static final ReducingStateDescriptor<Long> SUM =
      new ReducingStateDescriptor<>("sum", Long::sum, Types.LONG);
  private static final int KEYS = 300;

  private SampleState() {}

  private static List<String> keysOf(Subtask subtask) {
    return IntStream.range(0, KEYS)
        .mapToObj(n -> "k\u00e9y,".repeat(n % 70) + n)
        .filter(subtask::owns)
        .collect(Collectors.toList());
  }

  /** Some are longer than a page of an iterator, and one outgrows the direct buffer. */
  private static Map<Integer, String> mapOf(String key) {
    Map<Integer, String> map = new HashMap<>();
    for (int i = 0; i < key.length(); i++) {
      map.put(i - 5, i % 3 == 0 ? null : key.equals("0") ? "" : "v" + i);
    }
    map.put(1000, key.equals("0") ? "x".repeat(100_000) : key);
    return map;
  }

  private static InternalPriorityQueue<TimerHeapInternalTimer<String, Long>> timers(Subtask of) {
    return of.timers(StringSerializer.INSTANCE, LongSerializer.INSTANCE);
  }

  private static TimerHeapInternalTimer<String, Long> timerOf(String key) {
    return new TimerHeapInternalTimer<>(key.hashCode(), key, 7L);
  }

  static void write(Subtask subtask) throws Exception {
    InternalPriorityQueue<TimerHeapInternalTimer<String, Long>> timers = timers(subtask);
    for (String key : keysOf(subtask)) {
      subtask.state(key, VALUE).update(key);
      subtask.state(key, LIST).addAll(List.of(key, "", ","));
      subtask.state(key, MAP).putAll(mapOf(key));
      subtask.state(key, SUM).add(1L);
      subtask.state(key, SUM).add((long) key.length());
      timers.add(timerOf(key));
    }
  }

  /** Takes the timers out. */
  static void check(Subtask subtask) throws Exception {
    List<String> keys = keysOf(subtask);
    assertThat(subtask.backend.getKeys("map", "n")).containsExactlyInAnyOrderElementsOf(keys);
    for (String key : keys) {
      assertThat(subtask.state(key, VALUE).value()).isEqualTo(key);
      assertThat(subtask.state(key, LIST).get()).containsExactly(key, "", ",");
      assertThat(subtask.state(key, SUM).get()).isEqualTo(1L + key.length());
      Map<Integer, String> map = new HashMap<>();
      subtask.state(key, MAP).entries().forEach(entry -> map.put(entry.getKey(), entry.getValue()));
      assertThat(map).isEqualTo(mapOf(key));
    }
    InternalPriorityQueue<TimerHeapInternalTimer<String, Long>> timers = timers(subtask);
    keys.sort(Comparator.comparing(String::hashCode));
    for (String key : keys) {
      assertThat(timers.poll()).isEqualTo(timerOf(key));
    }
    assertThat(timers.isEmpty()).isTrue();
  }
}
