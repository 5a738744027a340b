package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.v2.ListState;
import org.apache.flink.api.common.state.v2.ListStateDescriptor;
import org.apache.flink.api.common.state.v2.MapState;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ReducingState;
import org.apache.flink.api.common.state.v2.ReducingStateDescriptor;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** State V2, which runs through an adaptor. */
class AsyncStateTest {
  private static final StateTtlConfig SECOND =
      StateTtlConfig.newBuilder(Duration.ofSeconds(1)).build();

  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();

  private Subtask open(KeyedStateHandle... handles) throws Exception {
    Subtask subtask = Subtask.weir(folder).async().clock(now::get).open(handles);
    subtask.select("k");
    return subtask;
  }

  private static <S extends State> S state(Subtask subtask, StateDescriptor<?> descriptor,
      StateTtlConfig ttl) throws Exception {
    if (ttl.isEnabled()) {
      descriptor.enableTimeToLive(ttl);
    }
    return subtask.async.getOrCreateKeyedState("n", StringSerializer.INSTANCE, descriptor);
  }

  private static final class States {
    final ValueState<Long> value;
    final ListState<Long> list;
    final MapState<Long, Long> map;
    final ReducingState<Long> sum;

    States(Subtask subtask, StateTtlConfig ttl) throws Exception {
      value = state(subtask, new ValueStateDescriptor<>("value", Types.LONG), ttl);
      list = state(subtask, new ListStateDescriptor<>("list", Types.LONG), ttl);
      map = state(subtask, new MapStateDescriptor<>("map", Types.LONG, Types.LONG), ttl);
      sum = state(subtask, new ReducingStateDescriptor<>("sum", Long::sum, Types.LONG), ttl);
    }

    void write() {
      value.update(1L);
      list.add(1L);
      map.put(1L, 1L);
      sum.add(1L);
    }

    /** How many of the four hold what was written. */
    long count() {
      Iterable<Long> elements = list.get();
      Long first = elements == null || !elements.iterator().hasNext()
          ? null
          : elements.iterator().next();
      return Stream.of(value.value(), first, map.get(1L), sum.get())
          .filter(Long.valueOf(1)::equals).count();
    }
  }

  @Test
  void entriesExpire() throws Exception {
    try (Subtask subtask = open()) {
      States states = new States(subtask, SECOND);
      states.write();
      now.set(999);
      assertThat(states.count()).isEqualTo(4);
      now.set(1_000);
      assertThat(states.count()).isZero();
    }
  }

  @Test
  void entriesThatWereStoredWithNoTimestampsLiveFromTheRestore() throws Exception {
    try (Subtask before = open()) {
      new States(before, StateTtlConfig.DISABLED).write();
      now.set(5_000);
      try (Subtask after = open(before.checkpoint(1))) {
        States states = new States(after, SECOND);
        now.set(5_999);
        assertThat(states.count()).isEqualTo(4);
        now.set(6_000);
        assertThat(states.count()).isZero();
      }
    }
  }

  @Test
  void nullInAMapWithATtlIsNoEntry() throws Exception {
    try (Subtask subtask = open()) {
      MapState<Long, Long> map = new States(subtask, SECOND).map;
      map.putAll(Map.of(1L, 1L, 2L, 2L, 3L, 3L));
      map.put(1L, null);
      map.putAll(Collections.singletonMap(2L, null));
      assertThat(map.keys()).containsExactly(3L);
    }
  }
}
