package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SavepointTest {
  @TempDir private Path folder;

  private Subtask.Builder backend(String name) throws Exception {
    return Subtask.of(name, folder);
  }

  @ParameterizedTest
  @CsvSource({"heap,weir", "rocksdb,weir", "weir,heap", "weir,rocksdb", "weir,weir"})
  void canonicalSavepointMovesBetweenBackendsAndRescales(String from, String to) throws Exception {
    KeyedStateHandle[] savepoint = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      try (Subtask subtask = backend(from).instance(index, 2).open()) {
        SampleState.write(subtask);
        savepoint[index] = subtask.canonicalSavepoint();
      }
    }
    for (int index = 0; index < 3; index++) {
      try (Subtask subtask = backend(to).instance(index, 3).open(savepoint)) {
        SampleState.check(subtask);
      }
    }
  }

  @Test
  void statesThatAreNeverOpenedSurviveEveryKindOfSnapshot() throws Exception {
    KeyedStateHandle handle;
    try (Subtask subtask = backend("heap").open()) {
      SampleState.write(subtask);
      handle = subtask.canonicalSavepoint();
    }
    try (Subtask subtask = backend("weir").open(handle)) {
      handle = subtask.checkpoint(1);
    }
    try (Subtask subtask = backend("weir").open(handle)) {
      handle = subtask.snapshot(2, SavepointType.savepoint(SavepointFormatType.NATIVE));
    }
    try (Subtask subtask = backend("weir").open(handle)) {
      handle = subtask.canonicalSavepoint();
    }
    try (Subtask subtask = backend("rocksdb").open(handle)) {
      SampleState.check(subtask);
    }
  }

  @Test
  void savepointLeavesOutWhatHasExpired() throws Exception {
    AtomicLong now = new AtomicLong();
    StateTtlConfig ttl =
        StateTtlConfig.newBuilder(Duration.ofMillis(10)).cleanupFullSnapshot().build();
    ListStateDescriptor<String> list = new ListStateDescriptor<>("list", Types.STRING);
    MapStateDescriptor<Long, String> map =
        new MapStateDescriptor<>("map", Types.LONG, Types.STRING);
    list.enableTimeToLive(ttl);
    map.enableTimeToLive(ttl);
    KeyedStateHandle savepoint;
    try (Subtask subtask = backend("weir").clock(now::get).open()) {
      for (long time : new long[] {0, 8}) {
        now.set(time);
        subtask.state("k", list).add("at " + time);
        subtask.state("k", map).put(time, "v");
      }
      now.set(12);
      savepoint = subtask.canonicalSavepoint();
    }
    try (Subtask subtask = backend("heap").clock(() -> 0).open(savepoint)) {
      assertThat(subtask.state("k", list).get()).containsExactly("at 8");
      assertThat(subtask.state("k", map).keys()).containsExactly(8L);
    }
  }

  /** A TTL changes the stored bytes, as any migration does. */
  @ParameterizedTest
  @CsvSource({"checkpoint", "native", "canonical"})
  void subtasksThatMigratedAtDifferentTimesCanBeJoined(String kind) throws Exception {
    assumeTrue(Subtask.FLINK_SWITCHES_TTLS);
    ValueStateDescriptor<String> before = new ValueStateDescriptor<>("state", Types.STRING);
    ValueStateDescriptor<String> after = new ValueStateDescriptor<>("state", Types.STRING);
    after.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    List<String> keys = List.of("a", "b", "c", "d", "e", "f", "g", "h");

    KeyedStateHandle old;
    try (Subtask subtask = backend("weir").open()) {
      for (String key : keys) {
        subtask.state(key, before).update(key);
      }
      old = subtask.checkpoint(1);
    }
    KeyedStateHandle joined;
    try (Subtask migrated = backend("weir").instance(0, 2).open(old);
        Subtask idle = backend("weir").instance(1, 2).open(old)) {
      migrated.state(keys.stream().filter(migrated::owns).findAny().orElseThrow(), after);
      SnapshotType full = CheckpointType.FULL_CHECKPOINT;
      try (Subtask both =
          backend("weir").open(migrated.snapshot(2, full), idle.snapshot(2, full))) {
        joined = both.save(kind);
      }
    }
    try (Subtask subtask = backend("weir").open(joined)) {
      for (String key : keys) {
        assertThat(subtask.state(key, after).value()).isEqualTo(key);
      }
    }
  }
}
