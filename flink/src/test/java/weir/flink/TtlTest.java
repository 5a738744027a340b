package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Flink decides what has expired. Weir only frees the disk, and only where the job wants it. */
class TtlTest {
  private static final ValueStateDescriptor<byte[]> FILLER =
      new ValueStateDescriptor<>("filler", byte[].class);

  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();
  private final SharedStateRegistry registry = new SharedStateRegistryImpl();

  private Subtask.Builder weir() {
    return Subtask.weir(folder).clock(now::get).memory(1 << 20);
  }

  private static StateTtlConfig.Builder seconds(int count) {
    return StateTtlConfig.newBuilder(Duration.ofSeconds(count));
  }

  private static <D extends StateDescriptor<?, ?>> D with(StateTtlConfig.Builder ttl, D state) {
    state.enableTimeToLive(ttl.build());
    return state;
  }

  private static ValueStateDescriptor<String> value(StateTtlConfig.Builder ttl) {
    return with(ttl, new ValueStateDescriptor<>("value", Types.STRING));
  }

  private static ListStateDescriptor<String> list(StateTtlConfig.Builder ttl) {
    return with(ttl, new ListStateDescriptor<>("list", Types.STRING));
  }

  private static MapStateDescriptor<String, String> map(StateTtlConfig.Builder ttl) {
    return with(ttl, new MapStateDescriptor<>("map", Types.STRING, Types.STRING));
  }

  private static void write(Subtask subtask, StateTtlConfig.Builder ttl) throws Exception {
    subtask.state("k", value(ttl)).update("v");
    subtask.state("k", list(ttl)).add("v");
    subtask.state("k", map(ttl)).put("m", "v");
  }

  private static void expectAll(Subtask subtask, StateTtlConfig.Builder ttl) throws Exception {
    assertThat(subtask.state("k", value(ttl)).value()).isEqualTo("v");
    assertThat(subtask.state("k", list(ttl)).get()).containsExactly("v");
    assertThat(subtask.state("k", map(ttl)).get("m")).isEqualTo("v");
  }

  private KeyedStateHandle registered(KeyedStateHandle handle) throws Exception {
    return Subtask.registered(handle, registry);
  }

  /** Takes checkpoints, and writes so much that all files are compacted. */
  private void churn(Subtask subtask, boolean changelog) throws Exception {
    Random random = new Random(1);
    for (int round = 100; round < 120; round++) {
      for (int key = 0; key < 200; key++) {
        byte[] bytes = new byte[500];
        random.nextBytes(bytes);
        subtask.state("key" + key, FILLER).update(bytes);
      }
      if (changelog) {
        subtask.materialize();
      }
      registered(subtask.checkpoint(round));
      subtask.confirm(round);
    }
  }

  @ParameterizedTest
  @CsvSource({"checkpoint,false", "native,false", "canonical,false", "checkpoint,true"})
  void longerTtlKeepsEntriesThatAreOpenedLate(String kind, boolean changelog) throws Exception {
    KeyedStateHandle saved;
    try (Subtask subtask = weir().changelog(changelog).open()) {
      write(subtask, seconds(4));
      saved = registered(subtask.save(kind));
    }
    now.set(5_000);
    try (Subtask subtask = weir().changelog(changelog).open(saved)) {
      churn(subtask, changelog);
      try (Subtask second =
          weir().changelog(changelog).open(registered(subtask.checkpoint(200)))) {
        expectAll(second, seconds(3600));
      }
      expectAll(subtask, seconds(3600));
    }
  }

  @Test
  void savepointKeepsWhatHasExpiredSinceTheLastCheckpoint() throws Exception {
    try (Subtask subtask = weir().open()) {
      subtask.checkpoint(1);
      write(subtask, seconds(4));
      now.set(5_000);
      try (Subtask restored = weir().open(subtask.save("native"))) {
        expectAll(restored, seconds(3600));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"checkpoint", "native", "canonical"})
  void entriesLiveTheirTimeOnAMachineWhoseClockIsBehind(String kind) throws Exception {
    now.set(10_000);
    KeyedStateHandle saved;
    try (Subtask subtask = weir().open()) {
      write(subtask, seconds(4));
      saved = registered(subtask.save(kind));
    }
    now.set(7_000);
    try (Subtask subtask = weir().open(saved)) {
      subtask.state("other", value(seconds(4))).update("v");
      now.set(13_000);
      // Makes enough files of the state for a compaction.
      for (int round = 10; round < 50; round++) {
        subtask.state("k" + round, value(seconds(4))).update("v");
        subtask.checkpoint(round);
      }
      assertThat(subtask.backend.getKeys("value", "n")).contains("k");
      expectAll(subtask, seconds(4));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"weir", "rocksdb"})
  void entriesLiveTheirTimeAfterTheClockIsSetBack(String type) throws Exception {
    now.set(60_000);
    try (Subtask subtask = Subtask.of(type, folder).clock(now::get).open()) {
      subtask.state("other", value(seconds(4))).update("v");
      subtask.checkpoint(1);
      now.set(10_000);
      write(subtask, seconds(4));
      KeyedStateHandle saved = subtask.save("native");
      try (Subtask restored = Subtask.of(type, folder).clock(now::get).open(saved)) {
        expectAll(restored, seconds(4));
      }
      expectAll(subtask, seconds(4));
    }
  }

  @Test
  void longerTtlRewritesNothing() throws Exception {
    try (Subtask subtask = weir().open()) {
      write(subtask, seconds(4));
      try (Subtask restored = weir().open(subtask.checkpoint(1))) {
        expectAll(restored, seconds(3600));
        restored.checkpoint(2);
        assertThat(restored.gauge("diskBytesWritten")).isZero();
      }
    }
  }

  @Test
  void ttlThatIsSwitchedOffKeepsEntriesThatNothingHasRemoved() throws Exception {
    try (Subtask subtask = weir().open()) {
      write(subtask, seconds(4));
      KeyedStateHandle saved = registered(subtask.checkpoint(1));
      now.set(5_000);
      try (Subtask restored = weir().open(saved)) {
        churn(restored, false);
        assertThat(restored.state("k", new ValueStateDescriptor<>("value", Types.STRING)).value())
            .isEqualTo("v");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nothingIsRemovedWithoutBackgroundCleanup(boolean cleansSavepoints) throws Exception {
    StateTtlConfig.Builder ttl =
        seconds(4).returnExpiredIfNotCleanedUp().disableCleanupInBackground();
    try (Subtask subtask = weir().open()) {
      write(subtask, cleansSavepoints ? ttl.cleanupFullSnapshot() : ttl);
      now.set(5_000);
      churn(subtask, false);
      expectAll(subtask, ttl);
    }
  }

  @Test
  void expiredEntriesAreHiddenByDefault() throws Exception {
    try (Subtask subtask = weir().open()) {
      write(subtask, seconds(4));
      KeyedStateHandle saved = subtask.checkpoint(1);
      now.set(4_000);
      try (Subtask restored = weir().open(saved)) {
        assertThat(restored.state("k", value(seconds(4))).value()).isNull();
        assertThat(restored.state("k", list(seconds(4))).get()).isNullOrEmpty();
        assertThat(restored.state("k", map(seconds(4))).get("m")).isNull();
      }
    }
  }

  /** As the State Processor API reads. Each read clears its entry, so files are compacted. */
  @Test
  void everyListedKeyHasItsExpiredValue() throws Exception {
    int keys = 200_000;
    ValueStateDescriptor<String> state = value(seconds(4).returnExpiredIfNotCleanedUp());
    KeyedStateHandle savepoint;
    try (Subtask subtask = weir().open()) {
      for (int key = 0; key < keys; key++) {
        subtask.state("key" + key, state).update("v");
      }
      savepoint = subtask.save("native");
    }
    now.set(5_000);
    AtomicLong found = new AtomicLong();
    try (Subtask subtask = weir().open(savepoint)) {
      subtask.backend.applyToAllKeys("n", StringSerializer.INSTANCE, state,
          (key, entry) -> found.addAndGet(entry.value() == null ? 0 : 1));
    }
    assertThat(found).hasValue(keys);
  }
}
