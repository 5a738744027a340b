package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.runtime.checkpoint.metadata.MetadataV3Serializer;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Restores the handles that {@link #main} wrote in each format. Those stand for what users have
 * stored, so add to them, and replace none.
 */
@SuppressWarnings("static") // On Flink 1.20, the methods of MetadataV3Serializer are.
final class ReleasedCheckpointTest {
  private static final Map<Integer, Path> FIXTURES = Map.of(
      1, Paths.get("../tests/flink/fixtures/handles"),
      2, Paths.get("../tests/formats/2/flink/handles"));
  private static final StringSerializer TEXT = StringSerializer.INSTANCE;
  private static final List<String> KEYS = List.of("a", "b", "c", "d", "e", "f", "g", "h");
  private static final ListStateDescriptor<String> LIST = new ListStateDescriptor<>("list", TEXT);
  private static final MapStateDescriptor<String, String> MAP =
      new MapStateDescriptor<>("map", TEXT, TEXT);

  @TempDir private Path folder;

  private static ValueStateDescriptor<String> value(boolean withTtl) {
    ValueStateDescriptor<String> value = new ValueStateDescriptor<>("value", Types.STRING);
    if (withTtl) {
      value.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofSeconds(10)).build());
    }
    return value;
  }

  /**
   * Of the subtasks in "uneven", two have migrated a different number of times, and one never. Of
   * those in "overlapping", one still refers to the savepoint that both started from.
   */
  @ParameterizedTest
  @CsvSource({"1,changelog,true", "1,changelog,false", "1,uneven,false", "1,overlapping,true",
      "2,changelog,true", "2,changelog,false", "2,uneven,false", "2,overlapping,true"})
  void opensWhole(int format, String name, boolean changelog) throws Exception {
    Subtask.Builder weir = Subtask.weir(folder).clock(() -> 9_000).changelog(changelog);
    try (Subtask first = weir.open(read(format, name));
        Subtask unused = weir.open(first.save("checkpoint"));
        Subtask moved = weir.open(unused.save("canonical"))) {
      for (Subtask subtask : List.of(first, unused, moved)) {
        for (String key : KEYS) {
          assertThat(subtask.state(key, value(true)).value()).isEqualTo(key);
          assertThat(subtask.state(key, LIST).get()).containsExactly(key, "last");
          assertThat(subtask.state(key, MAP).get("m")).isEqualTo(key);
          assertThat(subtask.timers(TEXT, TEXT).poll()).isEqualTo(timer(key));
        }
      }
    }
  }

  @Test
  void handlesThatCrossAndDoNotTellWhichIsNewerAreRefused() throws Exception {
    Parts parts = new Parts();
    Parts.Restorer unused = groups -> { };
    parts.add(KeyGroupRange.of(0, 63), 1, unused);
    assertThatThrownBy(() -> parts.add(KeyGroupRange.of(43, 85), 1, unused))
        .hasMessageContainingAll("[43, 63]", "parallelism");
  }

  private static TimerHeapInternalTimer<String, String> timer(String key) {
    return new TimerHeapInternalTimer<>(KEYS.indexOf(key), key, "n");
  }

  static KeyedStateHandle[] read(int format, String name) throws IOException {
    List<KeyedStateHandle> handles = new ArrayList<>();
    Path file = FIXTURES.get(format).resolve(name);
    try (DataInputStream in = new DataInputStream(Files.newInputStream(file))) {
      while (in.available() > 0) {
        handles.add(MetadataV3Serializer.INSTANCE.deserializeKeyedStateHandleUtil(in));
      }
    }
    return handles.toArray(new KeyedStateHandle[0]);
  }

  static void write(Path file, List<KeyedStateHandle> handles) throws IOException {
    try (DataOutputStream out = new DataOutputStream(Files.newOutputStream(file))) {
      for (KeyedStateHandle handle : handles) {
        MetadataV3Serializer.INSTANCE.serializeKeyedStateHandleUtil(handle, out);
      }
    }
  }

  private static void fill(Subtask subtask, List<String> keys, boolean withTtl) throws Exception {
    for (String key : keys) {
      subtask.state(key, value(withTtl)).update(key);
      subtask.state(key, LIST).addAll(List.of(key, "last"));
      subtask.state(key, MAP).put("m", key);
      subtask.timers(TEXT, TEXT).add(timer(key));
    }
  }

  /** The argument is a folder for new fixtures. */
  public static void main(String[] args) throws Exception {
    Path folder = Paths.get(args[0]);
    Subtask.Builder weir = Subtask.weir(folder).clock(() -> 0).inline();
    try (Subtask subtask = weir.changelog(true).open()) {
      fill(subtask, KEYS.subList(0, 4), true);
      subtask.materialize();
      fill(subtask, KEYS.subList(4, KEYS.size()), true);
      write(folder.resolve("changelog"), List.of(subtask.checkpoint(1)));
    }
    writeUneven(weir.changelog(false), folder.resolve("uneven"));
    writeOverlapping(weir, folder.resolve("overlapping"));
  }

  private static void writeOverlapping(Subtask.Builder weir, Path file) throws Exception {
    List<KeyedStateHandle> handles = new ArrayList<>();
    try (Subtask whole = weir.changelog(false).instance(0, 1).open()) {
      for (String key : KEYS) {
        whole.state(key, value(true)).update("stale");
      }
      KeyedStateHandle start = whole.save("native");
      for (int index = 0; index < 2; index++) {
        try (Subtask subtask = weir.changelog(true).instance(index, 2).open(start)) {
          fill(subtask, KEYS.stream().filter(subtask::owns).collect(Collectors.toList()), true);
          if (index == 1) {
            subtask.materialize();
          }
          handles.add(subtask.checkpoint(2));
        }
      }
    }
    write(file, handles);
  }

  private static void writeUneven(Subtask.Builder weir, Path file) throws Exception {
    List<KeyedStateHandle> uneven = new ArrayList<>();
    try (Subtask whole = weir.open()) {
      fill(whole, KEYS, false);
      KeyedStateHandle start = whole.checkpoint(1);
      for (int migrations : new int[] {0, 1, 3}) {
        KeyedStateHandle handle = start;
        for (int run = 0; run <= migrations; run++) {
          try (Subtask subtask = weir.instance(uneven.size(), 3).open(handle)) {
            subtask.state(subtask.ownKey(), value(run % 2 == 1));
            handle = subtask.save("checkpoint");
          }
        }
        uneven.add(handle);
      }
    }
    write(file, uneven);
  }
}
