package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flink's changelog backend around Weir. */
class ChangelogTest {
  private static final ReducingStateDescriptor<Long> COUNT =
      new ReducingStateDescriptor<>("count", Long::sum, Types.LONG);

  @TempDir private Path folder;

  private Subtask.Builder logging() {
    return Subtask.weir(folder).changelog(true);
  }

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void allKindsOfStateRecoverAndRescale(boolean materialized, boolean staysOn) throws Exception {
    KeyedStateHandle[] checkpoint = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      try (Subtask subtask = logging().instance(index, 2).open()) {
        SampleState.write(subtask);
        if (materialized) {
          subtask.materialize();
        }
        checkpoint[index] = subtask.checkpoint(1);
      }
    }
    for (int index = 0; index < 3; index++) {
      try (Subtask subtask = logging().changelog(staysOn).instance(index, 3).open(checkpoint)) {
        SampleState.check(subtask);
      }
    }
  }

  @Test
  void counterSurvivesEveryMixOfLogFilesAndSavepoints() throws Exception {
    KeyedStateHandle[] saved = {};
    SharedStateRegistry registry = new SharedStateRegistryImpl();
    long count = 0;
    for (String kind :
        List.of("checkpoint", "checkpoint", "native", "checkpoint", "canonical", "checkpoint")) {
      for (boolean materializes : new boolean[] {false, true}) {
        try (Subtask subtask = logging().open(saved)) {
          subtask.state("k", COUNT).add(1L);
          if (materializes) {
            subtask.materialize();
          }
          subtask.state("k", COUNT).add(1L);
          count += 2;
          assertThat(subtask.state("k", COUNT).get()).isEqualTo(count);
          saved = new KeyedStateHandle[] {Subtask.registered(subtask.save(kind), registry)};
        }
      }
    }
  }

  /** Of five subtasks, the second lies within one of the two before, and the third across both. */
  @ParameterizedTest
  @CsvSource({"native,-1,true", "native,1,true", "native,2,true", "native,2,false",
      "canonical,2,true"})
  void eachKeyComesFromTheNewestFilesThatHoldIt(String start, int materializes, boolean staysOn)
      throws Exception {
    List<String> keys = IntStream.range(0, 50).mapToObj(n -> "k" + n).collect(Collectors.toList());
    KeyedStateHandle[] savepoint = new KeyedStateHandle[2];
    for (int index = 0; index < savepoint.length; index++) {
      try (Subtask subtask = Subtask.weir(folder).instance(index, savepoint.length).open()) {
        for (String key : keys) {
          for (String own : List.of(key, "cleared " + key)) {
            if (subtask.owns(own)) {
              subtask.state(own, COUNT).add(1L);
            }
          }
        }
        savepoint[index] = subtask.save(start);
      }
    }
    KeyedStateHandle[] checkpoint = new KeyedStateHandle[5];
    for (int index = 0; index < checkpoint.length; index++) {
      try (Subtask subtask = logging().instance(index, checkpoint.length).open(savepoint)) {
        for (String key : keys) {
          if (subtask.owns(key)) {
            subtask.state(key, COUNT).add(1L);
          }
          if (subtask.owns("cleared " + key)) {
            subtask.state("cleared " + key, COUNT).clear();
          }
        }
        if (index == materializes) {
          subtask.materialize();
        }
        checkpoint[index] = subtask.checkpoint(2);
      }
    }
    try (Subtask joined = logging().changelog(staysOn).open(checkpoint);
        Subtask again = Subtask.weir(folder).open(joined.save("native"))) {
      assertThat(again.backend.getKeys("count", "n")).containsExactlyInAnyOrderElementsOf(keys);
      for (String key : keys) {
        assertThat(again.state(key, COUNT).get()).isEqualTo(2);
      }
    }
  }

  @Test
  void recoveryWritesOnlyWhatTheLogHolds() throws Exception {
    ValueStateDescriptor<Long> recent = new ValueStateDescriptor<>("recent", Types.LONG);
    recent.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
    try (Subtask subtask = logging().open()) {
      for (long key = 0; key < 100; key++) {
        subtask.state("key" + key, recent).update(key);
      }
      subtask.materialize();
      subtask.state("last", recent).update(100L);
      try (Subtask restored = logging().open(subtask.checkpoint(1))) {
        assertThat(restored.state("key7", recent).value()).isEqualTo(7);
        assertThat(restored.state("last", recent).value()).isEqualTo(100);
        assertThat(restored.gauge("writesAccepted")).isEqualTo(1);
      }
    }
  }

  @Test
  void jobMaySwitchATtlOnAndOffForAStateThatTheLogHasOpened() throws Exception {
    KeyedStateHandle[] saved = {};
    for (long run = 0; run < 4; run++) {
      ValueStateDescriptor<Long> state = new ValueStateDescriptor<>("state", Types.LONG);
      if (run % 2 == 1) {
        state.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(1)).build());
      }
      try (Subtask subtask = logging().open(saved)) {
        subtask.state("key" + run, state).update(run);
        for (long earlier = 0; earlier <= run; earlier++) {
          assertThat(subtask.state("key" + earlier, state).value()).isEqualTo(earlier);
        }
        saved = new KeyedStateHandle[] {subtask.checkpoint(run + 1)};
      }
    }
  }
}
