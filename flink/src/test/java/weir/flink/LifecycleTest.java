package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Collectors;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LifecycleTest {
  private static final ValueStateDescriptor<byte[]> VALUE =
      new ValueStateDescriptor<>("value", byte[].class);

  @TempDir private Path folder;

  @Test
  void unchangedUpdatesAreDroppedAndCounted() throws Exception {
    MapStateDescriptor<Long, Long> map = new MapStateDescriptor<>("map", Types.LONG, Types.LONG);
    ListStateDescriptor<Long> list = new ListStateDescriptor<>("list", Types.LONG);
    try (Subtask subtask = Subtask.weir(folder).open()) {
      for (int i = 0; i < 1000; i++) {
        subtask.state("hot", VALUE).update(new byte[] {1});
        subtask.state("hot", map).put(1L, 1L);
        subtask.state("hot", list).update(List.of(1L));
      }
      subtask.checkpoint(1);
      assertThat(subtask.gauge("writesAccepted")).isEqualTo(3);
      assertThat(subtask.gauge("writesUnchanged")).isEqualTo(3 * 999);
      assertThat(subtask.gauge("hitRate")).isGreaterThan(0.99);
      assertThat(subtask.gauge("hottestKeyShare")).isGreaterThan(0.5);
      assertThat(subtask.gauge("diskBytesWritten")).isPositive();
      assertThat(subtask.gauge("slotMemoryBytes")).isBetween(1.0, 8.0 * (1 << 20));
    }
  }

  @Test
  void listUpdateReplacesWhateverItHasInCommonWithTheOldList() throws Exception {
    Random random = new Random(1);
    try (Subtask subtask = Subtask.weir(folder).open()) {
      ListState<Integer> list = subtask.state("k", new ListStateDescriptor<>("list", Types.INT));
      for (int i = 0; i < 300; i++) {
        List<Integer> elements =
            random.ints(random.nextInt(4), 0, 2).boxed().collect(Collectors.toList());
        list.update(elements);
        assertThat(list.get()).isEqualTo(elements.isEmpty() ? null : elements);
      }
    }
  }

  /** Repeats and ties are likely, to try the queue's memory of its head and of its last calls. */
  @Test
  void timersAgreeWithASet() throws Exception {
    Random random = new Random(1);
    Set<TimerHeapInternalTimer<String, Long>> model = new HashSet<>();
    try (Subtask subtask = Subtask.weir(folder).open()) {
      InternalPriorityQueue<TimerHeapInternalTimer<String, Long>> queue = subtask.backend.create(
          "timers", new TimerSerializer<>(StringSerializer.INSTANCE, LongSerializer.INSTANCE));
      for (int step = 0; step < 20_000; step++) {
        if (step % 7 == 0) {
          subtask.backend.setCurrentKey(random.nextBoolean() ? "a" : "b");
        }
        TimerHeapInternalTimer<String, Long> timer = new TimerHeapInternalTimer<>(
            random.nextInt(3), random.nextBoolean() ? "a" : "b", 0L);
        int choice = random.nextInt(4);
        if (choice == 0) {
          model.remove(timer);
          queue.remove(timer);
        } else if (choice == 1 && !model.isEmpty()) {
          TimerHeapInternalTimer<String, Long> first = queue.poll();
          assertThat(model.remove(first)).isTrue();
          assertThat(model).allMatch(later -> later.getTimestamp() >= first.getTimestamp());
        } else {
          boolean leads = model.stream().allMatch(old -> old.getTimestamp() > timer.getTimestamp());
          model.add(timer);
          assertThat(queue.add(timer) || !leads).isTrue();
        }
        assertThat(queue.isEmpty()).isEqualTo(model.isEmpty());
      }
    }
  }

  @Test
  void nativeFailureIsAnExceptionThatLosesNothing() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).instance(0, 2).open();
        Subtask other = Subtask.weir(folder).instance(1, 2).open()) {
      subtask.state(subtask.ownKey(), VALUE).update(new byte[] {1});
      assertThatThrownBy(() -> subtask.timers(StringSerializer.INSTANCE, LongSerializer.INSTANCE)
          .add(new TimerHeapInternalTimer<>(0, other.ownKey(), 0L)))
          .isInstanceOf(WeirException.class)
          .hasMessageContaining("group");
      assertThat(subtask.state(subtask.ownKey(), VALUE).value()).containsExactly(1);
    }
  }

  @Test
  void testRestartsLeakNothing() throws Exception {
    KeyedStateHandle intact;
    KeyedStateHandle incomplete;
    try (Subtask subtask = Subtask.weir(folder).open()) {
      subtask.state("k", VALUE).update(new byte[100_000]);
      intact = subtask.checkpoint(1);
      incomplete = subtask.checkpoint(2);
    }
    ((IncrementalRemoteKeyedStateHandle) incomplete).getSharedState().get(0).getHandle()
        .discardState();

    long[] before = null;
    for (int round = 0; round < 1200; round++) {
      before = round == 200 ? usage() : before;
      if (round % 5 == 0) {
        assertThatThrownBy(() -> Subtask.weir(folder).open(incomplete))
            .hasRootCauseInstanceOf(IOException.class);
      } else {
        closeInTheMiddleOfWork(Subtask.weir(folder).open(intact), round % 2 == 0);
      }
    }
    long[] after = usage();
    // A leak of only the direct buffers would be 50 MB, and of the states 80 MB more.
    assertThat(after[0]).as("resident KB").isLessThan(before[0] + 25_000);
    assertThat(after[1]).as("descriptors").isLessThan(before[1] + 10);
    assertThat(after[2]).as("threads").isLessThan(before[2] + 10);
    assertThat(folder.resolve("work")).isEmptyDirectory();
  }

  private static void closeInTheMiddleOfWork(Subtask subtask, boolean uploads) throws Exception {
    ValueState<byte[]> state = subtask.state("k", VALUE);
    assertThat(state.value()).hasSize(100_000);
    state.update(new byte[100_001]);
    Iterator<String> scan = subtask.backend.getKeys("value", "n").iterator();
    RunnableFuture<?> checkpoint = subtask.trigger(3, CheckpointType.CHECKPOINT);
    Thread other = new Thread(() -> {
      subtask.gauges.values().forEach(Gauge::getValue);
      if (uploads) {
        checkpoint.run();
      }
    });
    other.start();
    subtask.close();
    other.join();

    assertThatThrownBy(state::value).hasMessageContaining("closed");
    assertThatThrownBy(scan::next).hasMessageContaining("closed");
    subtask.gauges.values().forEach(Gauge::getValue);
  }

  /** Resident kilobytes, open descriptors, and threads. */
  private static long[] usage() throws IOException {
    String resident = Files.readAllLines(Paths.get("/proc/self/status")).stream()
        .filter(line -> line.startsWith("RssAnon:")).findAny().orElseThrow();
    return new long[] {Long.parseLong(resident.replaceAll("\\D", "")),
        new File("/proc/self/fd").list().length, new File("/proc/self/task").list().length};
  }
}
