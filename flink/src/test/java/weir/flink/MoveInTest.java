package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Weir restores what the other backends stored in their own formats. */
class MoveInTest {
  @TempDir private Path folder;

  private Subtask.Builder source(String type) throws Exception {
    return Subtask.of(type, folder.resolve("source"));
  }

  private Subtask.Builder weir() {
    return Subtask.weir(folder.resolve("weir"));
  }

  private Map<Path, Integer> storedFiles() throws IOException {
    Map<Path, Integer> hashes = new TreeMap<>();
    try (Stream<Path> files = Files.walk(folder.resolve("source/storage"))) {
      for (Path file : files.filter(Files::isRegularFile).collect(Collectors.toList())) {
        hashes.put(file, Arrays.hashCode(Files.readAllBytes(file)));
      }
    }
    return hashes;
  }

  @ParameterizedTest
  @CsvSource({"rocksdb,checkpoint,false", "rocksdb,native,false", "rocksdb-full,checkpoint,false",
      "rocksdb-full,checkpoint,true", "rocksdb-full,native,false", "heap,checkpoint,false",
      "heap,checkpoint,true", "heap,native,false"})
  void stateComesInAtAnyParallelismAndItsSourceStaysWhole(
      String type, String kind, boolean compressed) throws Exception {
    KeyedStateHandle[] stored = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      try (Subtask subtask = source(type).compression(compressed).instance(index, 2).open()) {
        SampleState.write(subtask);
        stored[index] = subtask.save(kind);
      }
    }
    Map<Path, Integer> before = storedFiles();
    for (int parallelism = 1; parallelism <= 3; parallelism++) {
      for (int index = 0; index < parallelism; index++) {
        Subtask.Builder weir = weir().instance(index, parallelism);
        try (Subtask first = weir.open(stored); Subtask next = weir.open(first.checkpoint(1))) {
          SampleState.check(first);
          SampleState.check(next);
        }
      }
    }
    assertThat(storedFiles()).isNotEmpty().isEqualTo(before);
    assertThat(folder.resolve("weir/work")).isEmptyDirectory();
  }

  /** There the two layouts of a stream start with the same bytes. */
  @ParameterizedTest
  @CsvSource({"heap,1", "rocksdb-full,1", "heap,300", "rocksdb-full,300", "rocksdb,300"})
  void groupZeroAloneComesIn(String type, int keyGroups) throws Exception {
    KeyGroupRange zero = KeyGroupRange.of(0, 0);
    ValueStateDescriptor<Long> value = new ValueStateDescriptor<>("value", Types.LONG);
    List<Long> keys = Stream.iterate(0L, key -> key + 1)
        .filter(key -> KeyGroupRangeAssignment.assignToKeyGroup(key, keyGroups) == 0)
        .limit(3).collect(Collectors.toList());
    KeyedStateHandle stored;
    try (Subtask subtask =
        source(type).keys(LongSerializer.INSTANCE).groups(keyGroups, zero).open()) {
      for (int empty = 0; empty < 12; empty++) {
        subtask.state(keys.get(0), new ValueStateDescriptor<>("empty" + empty, Types.LONG));
      }
      for (long key : keys) {
        subtask.state(key, value).update(key);
      }
      stored = subtask.checkpoint(1);
    }
    try (Subtask subtask =
        weir().keys(LongSerializer.INSTANCE).groups(keyGroups, zero).open(stored)) {
      for (long key : keys) {
        assertThat(subtask.state(key, value).value()).isEqualTo(key);
      }
    }
  }

  /** A rescale only marks the other groups as deleted, and an append is a row of its own. */
  @Test
  void rocksDbShowsNeitherWhatItDeletedNorWhatItWasRescaledAwayFrom() throws Exception {
    ListStateDescriptor<String> list = new ListStateDescriptor<>("list", Types.STRING);
    List<String> keys = List.of("a", "b", "c", "d", "e", "f", "g", "h");
    KeyedStateHandle whole;
    try (Subtask subtask = source("rocksdb").open()) {
      for (String key : keys) {
        subtask.state(key, list).add("old");
      }
      whole = subtask.checkpoint(1);
    }
    KeyedStateHandle[] halves = new KeyedStateHandle[2];
    for (int index = 0; index < 2; index++) {
      try (Subtask half = source("rocksdb").instance(index, 2).open(whole)) {
        for (String key : keys.stream().filter(half::owns).collect(Collectors.toList())) {
          if (key.compareTo("e") < 0) {
            half.state(key, list).clear();
          } else {
            half.state(key, list).add("new");
          }
        }
        halves[index] = half.checkpoint(2);
      }
    }
    try (Subtask subtask = weir().open(halves)) {
      assertThat(subtask.backend.getKeys("list", "n")).containsOnly("e", "f", "g", "h");
      assertThat(subtask.state("e", list).get()).containsExactly("old", "new");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"rocksdb", "rocksdb-full", "heap"})
  void entriesKeepTheirAgeThroughARestoreOnTheOtherBackend(String type) throws Exception {
    AtomicLong now = new AtomicLong();
    ListStateDescriptor<String> list = new ListStateDescriptor<>("list", Types.STRING);
    list.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(10)).build());
    KeyedStateHandle[] stored = {};
    for (long time : new long[] {0, 8}) {
      now.set(time);
      try (Subtask subtask = source(type).clock(now::get).open(stored)) {
        subtask.state("k", list).add("at " + time);
        stored = new KeyedStateHandle[] {subtask.save("checkpoint")};
      }
    }
    now.set(12);
    try (Subtask subtask = weir().clock(now::get).open(stored)) {
      assertThat(subtask.state("k", list).get()).containsExactly("at 8");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"rocksdb", "rocksdb-full", "heap"})
  void largeStateComesInPieces(String type) throws Exception {
    ValueStateDescriptor<byte[]> value = new ValueStateDescriptor<>("value", byte[].class);
    KeyedStateHandle stored;
    try (Subtask subtask = source(type).memory(64 << 20).open()) {
      for (int key = 0; key < 400; key++) {
        subtask.state("key" + key, value).update(noise(key));
      }
      stored = subtask.checkpoint(1);
    }
    try (Subtask subtask = weir().open(stored)) {
      for (int key = 0; key < 400; key++) {
        assertThat(subtask.state("key" + key, value).value()).isEqualTo(noise(key));
      }
    }
  }

  private static byte[] noise(int seed) {
    byte[] bytes = new byte[seed * 500];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  @Test
  void interruptEndsAnImportWhoseStreamNeverOpens() throws Exception {
    KeyGroupsStateHandle stored;
    try (Subtask subtask = source("heap").open()) {
      SampleState.write(subtask);
      stored = (KeyGroupsStateHandle) subtask.checkpoint(1);
    }
    Thread task = Thread.currentThread();
    FileStateHandle file = (FileStateHandle) stored.getDelegateStateHandle();
    KeyedStateHandle hanging = new KeyGroupsStateHandle(stored.getGroupRangeOffsets(),
        new FileStateHandle(file.getFilePath(), file.getStateSize()) {
          private static final long serialVersionUID = 1L;

          @Override
          public FSDataInputStream openInputStream() throws IOException {
            if (Thread.currentThread() == task) {
              return super.openInputStream();
            }
            task.interrupt();
            while (!Thread.currentThread().isInterrupted()) {
              LockSupport.park();
            }
            throw new InterruptedIOException("No connection was free.");
          }
        });
    try {
      assertThatThrownBy(() -> weir().open(hanging)).hasStackTraceContaining("No connection");
    } finally {
      Thread.interrupted();
    }
  }

  @Test
  void damagedTableFailsTheRestore() throws Exception {
    IncrementalRemoteKeyedStateHandle stored;
    try (Subtask subtask = source("rocksdb").open()) {
      SampleState.write(subtask);
      stored = (IncrementalRemoteKeyedStateHandle) subtask.checkpoint(1);
    }
    Path table = stored.getSharedState().stream()
        .map(file -> (FileStateHandle) file.getHandle())
        .max(Comparator.comparing(FileStateHandle::getStateSize))
        .map(file -> Paths.get(file.getFilePath().getPath())).orElseThrow();
    byte[] bytes = Files.readAllBytes(table);
    bytes[bytes.length / 2] ^= 1;
    Files.write(table, bytes);
    assertThatThrownBy(() -> weir().open(stored)).hasStackTraceContaining("checksum mismatch");
    assertThat(folder.resolve("weir/work")).isEmptyDirectory();
  }

  @Test
  void otherKeySerializerIsRefused() throws Exception {
    try (Subtask subtask = source("rocksdb").open()) {
      SampleState.write(subtask);
      KeyedStateHandle stored = subtask.checkpoint(1);
      assertThatThrownBy(() -> weir().keys(LongSerializer.INSTANCE).open(stored))
          .hasStackTraceContaining("The new key serializer");
    }
  }
}
