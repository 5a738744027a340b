package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.v2.MapState;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AsyncTtlTest {
  private static final String ALL = "v v v v v";
  private static final String NONE = "- - - - -";

  @TempDir private Path folder;
  private final AtomicLong now = new AtomicLong();
  private final StateTtlConfig.Builder second = StateTtlConfig.newBuilder(Duration.ofSeconds(1));
  private AsyncTask task;

  @BeforeEach
  void open() throws Exception {
    task = new AsyncTask(Subtask.weir(folder).async().clock(now::get).memory(1 << 20).open(), 100);
  }

  @AfterEach
  void close() throws Exception {
    task.close();
  }

  private AsyncStates written(StateTtlConfig.Builder ttl) throws Exception {
    AsyncStates states = new AsyncStates(task, ttl.build());
    task.run("k", () -> states.write("v"));
    return states;
  }

  private String readAt(long time, AsyncStates states) {
    now.set(time);
    return task.call("k", states::read);
  }

  @Test
  void entriesExpire() throws Exception {
    AsyncStates states = written(second);
    assertThat(readAt(999, states)).isEqualTo(ALL);
    assertThat(readAt(1_000, states)).isEqualTo(NONE);
  }

  @Test
  void foldStartsAnewFromWhatHasExpired() throws Exception {
    AsyncStates states = written(second);
    now.set(4_000);
    task.run("k", () -> states.write("w"));
    assertThat(readAt(4_999, states)).isEqualTo("w w w w w");
  }

  @Test
  void mergeExtendsALifeOnlyIfItJoinsAccumulators() throws Exception {
    AsyncStates states = written(second);
    now.set(500);
    task.run("k", () -> {
      states.list.asyncMergeNamespaces("n", List.of("empty"));
      states.reduced.asyncMergeNamespaces("n", List.of("empty"));
      states.aggregated.setCurrentNamespace("other");
      states.aggregated.asyncAdd("w");
      states.aggregated.asyncMergeNamespaces("n", List.of("other"));
    });
    assertThat(readAt(1_499, states)).isEqualTo("- - - - wv");
  }

  @Test
  void readExtendsALifeIfTheJobWantsThat() throws Exception {
    AsyncStates states = written(second.updateTtlOnReadAndWrite());
    assertThat(readAt(900, states)).isEqualTo(ALL);
    assertThat(readAt(1_800, states)).isEqualTo(ALL);
    now.set(2_700);
    assertThat(task.await("k", () -> AsyncTask.collect(states.map.asyncKeys()))).hasSize(1);
    assertThat(readAt(3_600, states)).isEqualTo("- - v - -");
    now.set(4_500);
    assertThat(task.await("k", states.map::asyncIsEmpty)).isFalse();
    assertThat(readAt(4_600, states)).isEqualTo(NONE);
  }

  @Test
  void readShowsWhatHasExpiredOnceIfTheJobWantsThat() throws Exception {
    AsyncStates states = written(second.returnExpiredIfNotCleanedUp().disableCleanupInBackground());
    now.set(4_000);
    assertThat(task.await("k", states.map::asyncIsEmpty)).isFalse();
    assertThat(readAt(4_000, states)).isEqualTo(ALL);
    assertThat(readAt(4_000, states)).isEqualTo(NONE);
  }

  @Test
  void removalOfWhatHasExpiredSparesALaterWriteInTheSameBatch() throws Exception {
    AsyncStates states = written(second);
    now.set(4_000);
    task.run("k", () -> {
      states.value.asyncValue();
      states.list.asyncGet();
      states.map.asyncEntries();
      states.reduced.asyncGet();
      states.aggregated.asyncGet();
      states.write("w");
    });
    assertThat(readAt(4_000, states)).isEqualTo("w w w w w");
  }

  @Test
  void pagesOfExpiredEntriesAreSkipped() throws Exception {
    MapState<String, String> map = new AsyncStates(task, second.build()).map;
    for (String key : List.of("some", "none", "iterated")) {
      task.run(key, () -> {
        for (int entry = 0; entry < 1000; entry++) {
          map.asyncPut("a" + entry, "v");
        }
      });
    }
    now.set(500);
    task.run("some", () -> map.asyncPut("last", "v"));
    now.set(1_000);
    assertThat(task.await("some", map::asyncIsEmpty)).isFalse();
    assertThat(task.await("some", () -> AsyncTask.collect(map.asyncKeys())))
        .containsExactly("last");
    assertThat(task.call("none", map::isEmpty)).isTrue();
    assertThat(task.await("iterated", map::asyncEntries).isEmpty()).isTrue();
  }

  @Test
  void nullInAMapIsNoEntry() throws Exception {
    MapState<String, String> map = new AsyncStates(task, second.build()).map;
    task.run("k", () -> {
      map.putAll(Map.of("1", "v", "2", "v", "3", "v"));
      map.asyncPut("1", null);
      map.putAll(Collections.singletonMap("2", null));
      assertThat(map.keys()).containsExactly("3");
    });
  }

  /** Each round writes 500 KB under new keys, which nothing reads again. */
  @Test
  void stateDoesNotGrowWithoutBound() throws Exception {
    AsyncStates states = new AsyncStates(task, second.build());
    Random random = new Random(1);
    int rounds = 60;
    for (int round = 0; round < rounds; round++) {
      now.set(round * 1_000L);
      for (int key = 0; key < 100; key++) {
        String noise = new String(random.ints(1000, 0, 128).toArray(), 0, 1000);
        task.process(round + "/" + key, () -> states.write(noise));
      }
      task.save("checkpoint");
    }
    assertThat(task.save("native").getStateSize()).isBetween(500_000L, rounds * 500_000L / 4);
  }
}
