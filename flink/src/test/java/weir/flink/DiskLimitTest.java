package weir.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.util.concurrent.FutureUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** State that is larger than the local disk. */
class DiskLimitTest extends RemoteFixture {
  private static final int LIMIT_MEGABYTES = 6;
  private static final long LIMIT = LIMIT_MEGABYTES << 20;
  private static final int KEYS_PER_CHECKPOINT = Blobs.PER_MEGABYTE / 2;

  private Blobs blobs = new Blobs(4 * LIMIT_MEGABYTES);
  private long lastId;

  private Subtask.Builder limited(String deadline) {
    return weir("local-disk", LIMIT_MEGABYTES + "m", "deadline", deadline).memory(2 << 20);
  }

  private KeyedStateHandle[] checkpoint(List<Subtask> subtasks, boolean told) throws Exception {
    lastId++;
    List<KeyedStateHandle> handles = new ArrayList<>();
    for (Subtask subtask : subtasks) {
      handles.add(subtask.checkpoint(lastId));
    }
    KeyedStateHandle[] checkpoint = complete(lastId, handles.toArray(new KeyedStateHandle[0]));
    for (Subtask subtask : told ? subtasks : List.<Subtask>of()) {
      subtask.confirm(lastId);
    }
    return checkpoint;
  }

  private KeyedStateHandle[] fill(Subtask subtask) throws Exception {
    KeyedStateHandle[] checkpoint = null;
    for (int first = 0; first < blobs.size(); first += KEYS_PER_CHECKPOINT) {
      blobs.write(subtask, IntStream.range(first, first + KEYS_PER_CHECKPOINT));
      checkpoint = checkpoint(List.of(subtask), true);
    }
    return checkpoint;
  }

  /** It counts blocks, as files have holes, and a file with several links once. */
  private long bytesOnDisk() throws Exception {
    Process du = new ProcessBuilder("du", "-sk", "--exclude=store", folder.toString()).start();
    String line = new String(du.getInputStream().readAllBytes(), UTF_8);
    return Long.parseLong(line.split("\t")[0]) << 10;
  }

  /** News of checkpoints gets lost, some fail, and savepoints are deleted. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void stateOfFourTimesTheDiskIsExactAcrossFailuresAndRescales(long seed) throws Exception {
    Random random = new Random(seed);
    KeyedStateHandle[] checkpoint;
    try (Subtask subtask = limited("20s").open()) {
      checkpoint = fill(subtask);
      assertThat(subtask.gauge("diskBytes")).isGreaterThan(4 * LIMIT);
      assertThat(subtask.gauge("evictions")).isPositive();
      assertThat(bytesOnDisk()).isLessThan(LIMIT + (256 << 10));
    }
    for (int parallelism : new int[] {1, 3, 2}) {
      List<Subtask> subtasks = new ArrayList<>();
      for (int index = 0; index < parallelism; index++) {
        subtasks.add(limited("20s").instance(index, parallelism).open(checkpoint));
      }
      for (int round = 0; round < 6; round++) {
        for (Subtask subtask : subtasks) {
          work(subtask, random);
        }
        checkpoint = checkpoint(subtasks, round % 2 == 0 || random.nextBoolean());
        assertThat(bytesOnDisk()).isLessThan(parallelism * (LIMIT + (256 << 10)));
      }
      Blobs stored = blobs.copy();
      for (Subtask subtask : subtasks) {
        work(subtask, random);
        subtask.close();
      }
      blobs = stored;
    }
    try (Subtask subtask = weir().open(checkpoint)) {
      blobs.checkAll(subtask);
    }
  }

  private void work(Subtask subtask, Random random) throws Exception {
    blobs.write(subtask, random.ints(KEYS_PER_CHECKPOINT / 2, 0, blobs.size()));
    int accident = random.nextInt(8);
    if (accident == 0) {
      subtask.save("native").discardState();
    } else if (accident <= 2) {
      subtask.checkpoint(++lastId).discardState();
      if (accident == 1) {
        subtask.abort(lastId);
      }
    }
    blobs.check(subtask, random.ints(500, 0, blobs.size()));
    assertThat(subtask.gauge("slotDiskBytes")).isLessThanOrEqualTo(LIMIT);
    assertThat(store.streamsOpen).hasValueLessThan(4 * IdleFiles.MOST_CONNECTED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"native", "canonical"})
  void savepointHasAlsoWhatHasLeftTheDisk(String kind) throws Exception {
    try (Subtask subtask = limited("20s").open()) {
      fill(subtask);
      KeyedStateHandle savepoint = subtask.save(kind);
      registry.unregisterUnusedState(Long.MAX_VALUE);
      try (Subtask restored = weir().open(savepoint)) {
        blobs.checkAll(restored);
      }
    }
  }

  @Test
  void canonicalSavepointNeedsItsRoomOnlyOnce() throws Exception {
    blobs = new Blobs(4);
    try (Subtask subtask = weir().open()) {
      blobs.writeAll(subtask);
      try (Subtask restored = limited("1s").open(subtask.save("canonical"))) {
        blobs.checkAll(restored);
      }
    }
    assertThat(folder.resolve("work")).isEmptyDirectory();
  }

  @Test
  void canonicalSavepointThatDoesNotFitNamesTheOption() throws Exception {
    blobs = new Blobs(2 * LIMIT_MEGABYTES);
    try (Subtask subtask = weir().open()) {
      blobs.writeAll(subtask);
      assertThatThrownBy(() -> limited("100ms").open(subtask.save("canonical")))
          .hasStackTraceContaining("must fit in state.backend.weir.local-disk");
    }
  }

  @Test
  void localRecoveryKeepsNoFileOnTheDisk() throws Exception {
    SnapshotResult<KeyedStateHandle> result;
    try (Subtask subtask = limited("20s").localRecovery().open()) {
      fill(subtask);
      result = FutureUtils.runIfNotDoneAndGet(subtask.trigger(++lastId, CheckpointType.CHECKPOINT));
      complete(lastId, result.getJobManagerOwnedSnapshot());
    }
    assertThat(bytesOnDisk()).isLessThan(512 << 10);
    try (Subtask subtask = limited("20s").open(result.getTaskLocalSnapshot())) {
      blobs.check(subtask, new Random(1).ints(2000, 0, blobs.size()));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "unconfirmed", "native"})
  void whenNothingCanLeaveWritesSlowDownAndThenFail(String snapshots) throws Exception {
    try (Subtask subtask = limited("500ms").open()) {
      assertThatThrownBy(() -> {
        for (int first = 0; first < blobs.size(); first += KEYS_PER_CHECKPOINT) {
          blobs.write(subtask, IntStream.range(first, first + KEYS_PER_CHECKPOINT));
          if (snapshots.equals("unconfirmed")) {
            subtask.checkpoint(++lastId);
          } else if (snapshots.equals("native")) {
            subtask.save("native");
            subtask.confirm(++lastId);
          }
        }
      }).hasStackTraceContaining("limit of " + LIMIT + " bytes on the local disk");
      assertThat(subtask.gauge("evictions")).isZero();
      assertThat(subtask.gauge("diskWaitMillis")).isPositive();
    }
  }

  @Test
  void writerPausesBeforeTheDiskIsFullUntilACheckpointIsConfirmed() throws Exception {
    try (Subtask subtask = limited("10s").open()) {
      int key = 0;
      while (subtask.gauge("diskWaitMillis") == 0) {
        blobs.write(subtask, IntStream.range(key, key + 256));
        key += 256;
        subtask.checkpoint(++lastId);
      }
      assertThat(subtask.gauge("slotDiskBytesPinned")).isLessThan(LIMIT);
      checkpoint(List.of(subtask), true);
      blobs.check(subtask, IntStream.range(0, key));
    }
  }

  @Test
  void waitForRoomEndsWhenTheTaskIsCancelled() throws Exception {
    try (Subtask subtask = limited("1d").open()) {
      // The second value has no room, and the writer meets only a few pauses before it waits.
      Random random = new Random(1);
      FutureTask<Void> task = inBackground(() -> {
        byte[] value = new byte[(int) (0.55 * LIMIT)];
        for (int key = 0; key < 10; key++) {
          random.nextBytes(value);
          subtask.state("key" + key, new ValueStateDescriptor<>("huge", byte[].class))
              .update(value);
        }
      });
      await(() -> subtask.gauge("slotDiskBytesPinned") > LIMIT / 2);
      Thread.sleep(2500);
      assertThat(task).isNotDone();
      subtask.backend.close();
      assertThatThrownBy(task::get).hasMessageContaining("closed");
    }
  }

  @ParameterizedTest
  @CsvSource({"local-disk,100k,at least", "deadline,0s,1 ms", "deadline,400d,a year",
      "download-first,true,local-disk"})
  void wrongOptionsAreRefused(String name, String value, String hint) {
    assertThatThrownBy(() -> configured("local-disk", "1g", name, value))
        .isInstanceOf(IllegalConfigurationException.class)
        .hasMessageContainingAll("state.backend.weir." + name, hint);
  }
}
