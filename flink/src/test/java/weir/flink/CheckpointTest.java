package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PlaceholderStreamStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.util.concurrent.FutureUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checkpoints against Flink's own registry of shared files, which deletes what is unused. */
class CheckpointTest {
  private static final ValueStateDescriptor<byte[]> BLOB =
      new ValueStateDescriptor<>("blob", byte[].class);

  @TempDir private Path folder;
  private final SharedStateRegistry registry = new SharedStateRegistryImpl();

  /** Does what the job manager does when a checkpoint completes, with one retained. */
  private KeyedStateHandle[] complete(long id, KeyedStateHandle... handles) {
    registry.registerAll(List.of(handles), id);
    registry.unregisterUnusedState(id);
    return handles;
  }

  private static long uploadedFiles(KeyedStateHandle handle) {
    return ((IncrementalRemoteKeyedStateHandle) handle).getSharedState().stream()
        .filter(file -> !(file.getHandle() instanceof PlaceholderStreamStateHandle))
        .count();
  }

  private static byte[] randomBytes(long seed) {
    byte[] bytes = new byte[2000];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  private List<Path> storedFiles() throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("storage"))) {
      return files.filter(Files::isRegularFile).collect(Collectors.toList());
    }
  }

  @Test
  void onlyFilesOfAConfirmedCheckpointAreReused() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).open()) {
      SampleState.write(subtask);
      complete(1, subtask.checkpoint(1));
      KeyedStateHandle second = subtask.checkpoint(2);
      assertThat(uploadedFiles(second)).as("1 is not confirmed").isPositive();
      complete(2, second);

      subtask.confirm(1);
      KeyedStateHandle third = subtask.checkpoint(3);
      assertThat(uploadedFiles(third)).as("2 has replaced the files of 1").isPositive();
      complete(3, third);

      subtask.confirm(3);
      KeyedStateHandle fourth = subtask.checkpoint(4);
      assertThat(uploadedFiles(fourth)).isZero();
      try (Subtask restored = Subtask.weir(folder).open(complete(4, fourth))) {
        SampleState.check(restored);
      }
    }
  }

  @Test
  void checkpointThatOvertakesAnotherStaysIncremental() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).open()) {
      SampleState.write(subtask);
      complete(1, subtask.checkpoint(1));
      subtask.confirm(1);
      RunnableFuture<SnapshotResult<KeyedStateHandle>> slow =
          subtask.trigger(2, CheckpointType.CHECKPOINT);
      KeyedStateHandle third = subtask.checkpoint(3);
      KeyedStateHandle second = FutureUtils.runIfNotDoneAndGet(slow).getJobManagerOwnedSnapshot();
      assertThat(uploadedFiles(second) + uploadedFiles(third)).isZero();
      complete(2, second);
      try (Subtask restored = Subtask.weir(folder).open(complete(3, third))) {
        SampleState.check(restored);
      }
    }
  }

  /** Checkpoints overlap, fail, and are confirmed late or never. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void everyCompletedCheckpointRestores(long seed) throws Exception {
    Random random = new Random(seed);
    Deque<Tuple2<Long, RunnableFuture<SnapshotResult<KeyedStateHandle>>>> pending =
        new ArrayDeque<>();
    List<Long> completed = new ArrayList<>(List.of(0L));
    try (Subtask subtask = Subtask.weir(folder).open()) {
      for (long id = 1; id <= 60; id++) {
        subtask.state("key" + id, BLOB).update(randomBytes(id));
        pending.add(Tuple2.of(id, subtask.trigger(id, CheckpointType.CHECKPOINT)));
        pending.stream().filter(any -> random.nextBoolean()).forEach(one -> one.f1.run());
        subtask.confirm(completed.get(Math.max(0, completed.size() - 1 - random.nextInt(3))));
        while (pending.size() > random.nextInt(3)) {
          long oldest = pending.getFirst().f0;
          KeyedStateHandle handle =
              FutureUtils.runIfNotDoneAndGet(pending.remove().f1).getJobManagerOwnedSnapshot();
          if (random.nextInt(5) == 0) {
            handle.discardState();
            continue;
          }
          completed.add(oldest);
          try (Subtask restored = Subtask.weir(folder).open(complete(oldest, handle))) {
            assertThat(restored.backend.getKeys("blob", "n")).hasSize((int) oldest);
            assertThat(restored.state("key1", BLOB).value()).isEqualTo(randomBytes(1));
          }
        }
      }
    }
  }

  @Test
  void checkpointAfterARescaleUploadsNothing() throws Exception {
    KeyedStateHandle[] checkpoint;
    try (Subtask subtask = Subtask.weir(folder).open()) {
      SampleState.write(subtask);
      checkpoint = complete(1, subtask.checkpoint(1));
    }
    KeyedStateHandle[] rescaled = new KeyedStateHandle[3];
    for (int index = 0; index < rescaled.length; index++) {
      try (Subtask subtask = Subtask.weir(folder).instance(index, 3).open(checkpoint)) {
        rescaled[index] = subtask.checkpoint(2);
        assertThat(uploadedFiles(rescaled[index])).isZero();
      }
    }
    complete(2, rescaled);
    for (int index = 0; index < 2; index++) {
      try (Subtask subtask = Subtask.weir(folder).instance(index, 2).open(rescaled)) {
        SampleState.check(subtask);
      }
    }
  }

  @Test
  void testJobThatClaimsNothingOutlivesTheCheckpointItStartedFrom() throws Exception {
    KeyedStateHandle foreign;
    try (Subtask subtask = Subtask.weir(folder).open()) {
      SampleState.write(subtask);
      foreign = subtask.checkpoint(1);
    }
    try (Subtask subtask = Subtask.weir(folder).open(foreign)) {
      complete(2, subtask.snapshot(2, CheckpointType.FULL_CHECKPOINT));
      foreign.discardState();
      try (Subtask restored = Subtask.weir(folder).open(complete(3, subtask.checkpoint(3)))) {
        SampleState.check(restored);
      }
    }
  }

  @Test
  void nativeSavepointSharesNothing() throws Exception {
    try (Subtask subtask = Subtask.weir(folder).open()) {
      SampleState.write(subtask);
      KeyedStateHandle savepoint =
          subtask.snapshot(1, SavepointType.savepoint(SavepointFormatType.NATIVE));
      subtask.confirm(1);
      KeyedStateHandle checkpoint = subtask.checkpoint(2);
      savepoint.discardState();
      try (Subtask restored = Subtask.weir(folder).open(complete(2, checkpoint))) {
        SampleState.check(restored);
      }
    }
  }

  @Test
  void localRecoveryDownloadsNothingAndStaysIncremental() throws Exception {
    KeyedStateHandle local;
    try (Subtask subtask = Subtask.weir(folder).localRecovery().open()) {
      SampleState.write(subtask);
      local = FutureUtils.runIfNotDoneAndGet(subtask.trigger(1, CheckpointType.CHECKPOINT))
          .getTaskLocalSnapshot();
    }
    for (Path file : storedFiles()) {
      Files.delete(file);
    }
    try (Subtask restored = Subtask.weir(folder).open(local)) {
      assertThat(uploadedFiles(restored.checkpoint(2))).isZero();
      SampleState.check(restored);
    }
  }

  @Test
  void damageToAnyFileFailsTheRestore() throws Exception {
    KeyedStateHandle checkpoint;
    try (Subtask subtask = Subtask.weir(folder).open()) {
      SampleState.write(subtask);
      checkpoint = subtask.checkpoint(1);
    }
    assertThat(storedFiles()).hasSizeGreaterThan(1);
    for (Path file : storedFiles()) {
      byte[] intact = Files.readAllBytes(file);
      byte[] damaged = intact.clone();
      damaged[damaged.length / 2] ^= 1;
      Files.write(file, damaged);
      assertThatThrownBy(() -> Subtask.weir(folder).open(checkpoint))
          .hasStackTraceContaining("damaged");
      Files.write(file, intact);
    }
  }

  @Test
  void expiredEntriesLeaveTheDiskWithoutBeingRead() throws Exception {
    AtomicLong now = new AtomicLong();
    ValueStateDescriptor<byte[]> state = new ValueStateDescriptor<>("ttl", byte[].class);
    state.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(10)).build());
    try (Subtask subtask = Subtask.weir(folder).clock(now::get).open()) {
      long bytesOfOneRound = 0;
      long smallestLater = Long.MAX_VALUE;
      for (int round = 1; round <= 40; round++) {
        now.addAndGet(10);
        for (int key = 0; key < 100; key++) {
          subtask.state(round + "/" + key, state).update(randomBytes(round * 100L + key));
        }
        long size = subtask.checkpoint(round).getStateSize();
        bytesOfOneRound = round == 1 ? size : bytesOfOneRound;
        smallestLater = round > 25 ? Math.min(smallestLater, size) : smallestLater;
      }
      assertThat(smallestLater).isLessThan(10 * bytesOfOneRound);
      assertThat(subtask.backend.getKeys("ttl", "n").filter(key -> key.startsWith("40/")))
          .hasSize(100);
    }
  }
}
