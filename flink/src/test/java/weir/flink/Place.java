package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.util.CloseableIterator;

/** Each part of keyed state that can hold an object of the job. */
enum Place {
  VALUE, VALUE_WITH_TTL, REDUCED, LIST_ELEMENT, MAP_VALUE, MAP_KEY, NAMESPACE, TIMER_NAMESPACE;

  private static final StringSerializer TEXT = StringSerializer.INSTANCE;
  private static final ValueStateDescriptor<String> MARK = new ValueStateDescriptor<>("s", TEXT);

  private ValueStateDescriptor<Object> value(TypeSerializer<Object> type) {
    ValueStateDescriptor<Object> descriptor = new ValueStateDescriptor<>("s", type);
    if (this == VALUE_WITH_TTL) {
      descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    }
    return descriptor;
  }

  private static ReducingStateDescriptor<Object> reduced(TypeSerializer<Object> type) {
    return new ReducingStateDescriptor<>("s", (first, second) -> second, type);
  }

  void put(Subtask subtask, String key, TypeSerializer<Object> type, Object object)
      throws Exception {
    subtask.select(key);
    switch (this) {
      case REDUCED:
        subtask.stateIn("n", reduced(type)).add(object);
        break;
      case LIST_ELEMENT:
        subtask.stateIn("n", new ListStateDescriptor<>("s", type)).add(object);
        break;
      case MAP_VALUE:
        subtask.stateIn("n", new MapStateDescriptor<>("s", TEXT, type)).put("m", object);
        break;
      case MAP_KEY:
        subtask.stateIn("n", new MapStateDescriptor<>("s", type, TEXT)).put(object, "mark");
        break;
      case NAMESPACE:
        subtask.backend.getPartitionedState(object, type, MARK).update("mark");
        break;
      case TIMER_NAMESPACE:
        subtask.timers(TEXT, type).add(new TimerHeapInternalTimer<>(1, key, object));
        break;
      default:
        subtask.stateIn("n", value(type)).update(object);
    }
  }

  /** The one object that the key has here. An object that is an address must also be found. */
  Object get(Subtask subtask, String key, TypeSerializer<Object> type) throws Exception {
    subtask.select(key);
    switch (this) {
      case REDUCED:
        return subtask.stateIn("n", reduced(type)).get();
      case LIST_ELEMENT:
        return only(subtask.stateIn("n", new ListStateDescriptor<>("s", type)).get());
      case MAP_VALUE:
        return subtask.stateIn("n", new MapStateDescriptor<>("s", TEXT, type)).get("m");
      case MAP_KEY:
        MapState<Object, String> map =
            subtask.stateIn("n", new MapStateDescriptor<>("s", type, TEXT));
        assertThat(map.get(only(map.keys()))).isEqualTo("mark");
        return only(map.keys());
      case NAMESPACE:
        return namespace(subtask, key, type);
      case TIMER_NAMESPACE:
        return timerNamespace(subtask, key, type);
      default:
        return subtask.stateIn("n", value(type)).value();
    }
  }

  private static Object namespace(Subtask subtask, String key, TypeSerializer<Object> type)
      throws Exception {
    subtask.backend.getOrCreateKeyedState(type, MARK);
    List<Object> found = new ArrayList<>();
    subtask.backend.getKeysAndNamespaces("s")
        .filter(scope -> scope.f0.equals(key)).forEach(scope -> found.add(scope.f1));
    assertThat(subtask.backend.getPartitionedState(only(found), type, MARK).value())
        .isEqualTo("mark");
    return only(found);
  }

  private static Object timerNamespace(Subtask subtask, String key, TypeSerializer<Object> type)
      throws Exception {
    List<Object> found = new ArrayList<>();
    CloseableIterator<TimerHeapInternalTimer<String, Object>> timers =
        subtask.timers(TEXT, type).iterator();
    timers.forEachRemaining(timer -> {
      if (timer.getKey().equals(key)) {
        found.add(timer.getNamespace());
      }
    });
    timers.close();
    return only(found);
  }

  private static Object only(Iterable<Object> objects) {
    assertThat(objects).hasSize(1);
    return objects.iterator().next();
  }
}
