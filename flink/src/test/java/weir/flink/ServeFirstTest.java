package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.filemerging.LogicalFile;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.concurrent.FutureUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Restores that serve while their files are still in the store. */
class ServeFirstTest extends RemoteFixture {
  private static final int LARGE_MEGABYTES = 24;
  private static final int DOWNLOADS = 1 << 20;

  private Blobs blobs;

  /** With memory enough to write one file. */
  private KeyedStateHandle fill(int megabytes, String kind) throws Exception {
    blobs = new Blobs(megabytes);
    try (Subtask subtask = weir().memory(256 << 20).open()) {
      blobs.writeAll(subtask);
      return subtask.save(kind);
    }
  }

  private KeyedStateHandle[] fill(int megabytes) throws Exception {
    return complete(1, fill(megabytes, "checkpoint"));
  }

  /** A read waits for a download that is under way, but none starts where these keys are. */
  private IntStream someKeys() {
    return IntStream.range(0, blobs.size()).filter(key -> Blobs.groupOf(key) / 16 == 3).limit(10);
  }

  private void emptyTheStore() throws IOException {
    FileUtils.cleanDirectory(folder.resolve("store").toFile());
  }

  @Test
  void firstReadsComeBeforeTheDownloadWhichTakesEachByteOnce() throws Exception {
    KeyedStateHandle[] checkpoint = fill(LARGE_MEGABYTES);
    store.hangReadsOf(DOWNLOADS);
    try (Subtask subtask = weir().open(checkpoint)) {
      blobs.check(subtask, someKeys());
      assertThat(store.bytesRead).hasValueBetween(1, 1 << 20);
      assertThat(subtask.gauge("remoteBytes")).isGreaterThan(0.9 * subtask.gauge("diskBytes"));
      assertThat(subtask.gauge("remoteFiles")).isPositive();

      int opened = store.streamsOpened.get();
      store.resume();
      await(() -> subtask.gauge("remoteFiles") == 0);
      assertThat(store.bytesRead).hasValue((long) subtask.gauge("diskBytes"));
      assertThat(subtask.gauge("remoteBytesFetched")).isEqualTo(store.bytesRead.get());
      assertThat(store.streamsOpened.get() - opened).as("new streams for twelve ranges or more")
          .isLessThanOrEqualTo(4);
      emptyTheStore();
      blobs.checkAll(subtask);
      await(() -> store.streamsOpen.get() == 0);
    }
  }

  @Test
  void firstCheckpointAfterAClaimIsIncrementalAndWaitsForNoFile() throws Exception {
    KeyedStateHandle[] checkpoint = fill(LARGE_MEGABYTES);
    SnapshotResult<KeyedStateHandle> second;
    store.hangReadsOf(DOWNLOADS);
    try (Subtask subtask = weir().localRecovery().open(checkpoint)) {
      blobs.write(subtask, someKeys());
      second = FutureUtils.runIfNotDoneAndGet(subtask.trigger(2, CheckpointType.CHECKPOINT));
      assertThat(second.getJobManagerOwnedSnapshot().getCheckpointedSize()).isLessThan(50_000);
      checkpoint = complete(2, second.getJobManagerOwnedSnapshot());
      subtask.confirm(2);
      blobs.check(subtask, someKeys());
      assertThat(subtask.gauge("remoteBytes")).isGreaterThan(0.9 * subtask.gauge("diskBytes"));
    }
    try (Subtask subtask = weir().open(second.getTaskLocalSnapshot())) {
      blobs.check(subtask, someKeys());
      store.resume();
      blobs.checkAll(subtask);
    }
    try (Subtask subtask = weir().instance(1, 3).open(checkpoint)) {
      blobs.checkAll(subtask);
    }
  }

  @Test
  void whatIsQuickToFetchIsFetchedFirstAndSoIsAllOnRequest() throws Exception {
    assertFetchesFirst(weir(), fill(2));
    assertFetchesFirst(weir("download-first", "true"), fill(6));
    for (Subtask.Builder builder : new Subtask.Builder[] {Subtask.weir(folder), weir().inline()}) {
      blobs = new Blobs(6);
      try (Subtask subtask = builder.open()) {
        blobs.writeAll(subtask);
        assertFetchesFirst(builder, subtask.checkpoint(1));
      }
    }
  }

  private void assertFetchesFirst(Subtask.Builder builder, KeyedStateHandle... checkpoint)
      throws Exception {
    try (Subtask subtask = builder.open(checkpoint)) {
      blobs.checkAll(subtask);
      assertThat(subtask.gauge("remoteReads")).isZero();
    }
  }

  /** With a limit on the disk, the files are still remote when their source goes. */
  @ParameterizedTest
  @CsvSource({"checkpoint,true,10m", "checkpoint,false,10m", "native,true,10m", "native,false,10m",
      "checkpoint,false,"})
  void jobOutlivesItsSourceFromItsFirstCheckpointOn(String kind, boolean told, String limit)
      throws Exception {
    blobs = new Blobs(16);
    KeyedStateHandle source;
    try (Subtask subtask = weir().memory(2 << 20).open()) {
      blobs.writeAll(subtask);
      source = subtask.save(kind);
    }
    SharedStateRegistry formerOwner = new SharedStateRegistryImpl();
    KeyedStateHandle foreign = Subtask.registered(source, formerOwner);
    KeyedStateHandle[] own;
    try (Subtask subtask = (limit == null ? weir() : weir("local-disk", limit)).open(foreign)) {
      complete(2, subtask.snapshot(
          2, kind.equals("native") ? CheckpointType.CHECKPOINT : CheckpointType.FULL_CHECKPOINT));
      if (told) {
        subtask.confirm(2);
      }
      foreign.discardState();
      formerOwner.unregisterUnusedState(Long.MAX_VALUE);
      assertThat(subtask.gauge("remoteBytes") > 0).isEqualTo(limit != null);
      blobs.checkAll(subtask);
      own = complete(3, subtask.checkpoint(3));
      blobs.checkAll(subtask);
    }
    try (Subtask subtask = weir().open(own)) {
      blobs.checkAll(subtask);
    }
  }

  @Test
  void segmentsOfAMergedFileAreReadInPlace() throws Exception {
    KeyedStateHandle checkpoint = fill(6, "checkpoint");
    Path merged = folder.resolve("store/merged");
    try (OutputStream out = Files.newOutputStream(merged)) {
      for (var file : ((IncrementalKeyedStateHandle) checkpoint).getSharedStateHandles()) {
        out.write(new byte[1000]);
        long start = Files.size(merged);
        Transfers.download(file.getHandle(), out, new CloseableRegistry());
        file.getHandle().discardState();
        file.replaceHandle(new SegmentFileStateHandle(
            new org.apache.flink.core.fs.Path(store.uri() + "/merged"), start,
            Files.size(merged) - start, CheckpointedStateScope.SHARED,
            LogicalFile.LogicalFileId.generateRandomId()));
      }
    }
    try (Subtask subtask = weir().open(checkpoint)) {
      blobs.checkAll(subtask);
      assertThat(subtask.gauge("remoteReads")).isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"fails", "throws an error", "damages", "hangs"})
  void readsAreTriedAgainWhenTheStore(String fault) throws Exception {
    KeyedStateHandle[] checkpoint = fill(6);
    AtomicInteger reads = new AtomicInteger();
    store.fault = (bytes, offset, size) -> {
      if (reads.incrementAndGet() > (fault.equals("fails") ? 5 : 1)) {
        return;
      } else if (fault.equals("fails")) {
        throw new IOException("Slow down.");
      } else if (fault.equals("throws an error")) {
        throw new NoClassDefFoundError();
      } else if (fault.equals("hangs")) {
        Thread.sleep(Long.MAX_VALUE);
      }
      IntStream.range(0, size).filter(at -> at % 64 == 0).forEach(at -> bytes[offset + at] ^= 1);
    };
    try (Subtask subtask = weir("deadline", "8s").open(checkpoint)) {
      blobs.checkAll(subtask);
      await(() -> subtask.gauge("remoteFiles") == 0);
      assertThat(subtask.gauge("remoteRetries")).isPositive();
    }
  }

  @Test
  void storeThatStaysDownFailsTheBackendAtTheDeadline() throws Exception {
    KeyedStateHandle[] checkpoint = fill(6);
    store.fault = (bytes, offset, size) -> {
      throw new IOException("Out of service.");
    };
    try (Subtask subtask = weir("deadline", "1s").open(checkpoint)) {
      assertThatThrownBy(() -> blobs.checkAll(subtask)).isInstanceOf(WeirException.class)
          .hasMessageContainingAll("deadline of 1000 ms", "Out of service.", "test-store:");
      store.fault = TestStore.NONE;
      assertThatThrownBy(() -> subtask.checkpoint(2)).hasStackTraceContaining("Out of service.");
    }
  }

  @Test
  void missingFileFailsTheBackendWithoutAnotherTry() throws Exception {
    KeyedStateHandle[] checkpoint = fill(6);
    registry.unregisterUnusedState(Long.MAX_VALUE);
    try (Subtask subtask = weir().open(checkpoint)) {
      assertThatThrownBy(() -> blobs.checkAll(subtask)).isInstanceOf(WeirException.class)
          .hasMessageContainingAll("not found", "test-store:");
      assertThat(subtask.gauge("remoteRetries")).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"close", "dispose", "cancel the restore"})
  void readThatHangsEndsWhenOthers(String action) throws Exception {
    KeyedStateHandle[] checkpoint = fill(6);
    CloseableRegistry restore = new CloseableRegistry();
    store.hangReadsOf(1);
    try (Subtask subtask = weir("deadline", "1d").cancellation(restore).open(checkpoint)) {
      FutureTask<Void> task = inBackground(() -> blobs.checkAll(subtask));
      await(() -> store.readsHanging.get() > 0);
      Thread.sleep(100);
      assertThat(subtask.gauge("writesAccepted")).as("gauges answer meanwhile").isZero();
      if (action.equals("close")) {
        subtask.backend.close();
      } else if (action.equals("dispose")) {
        subtask.backend.dispose();
      } else {
        inBackground(restore::close).get();
      }
      assertThatThrownBy(task::get).hasMessageContaining("closed");
    }
    assertThat(store.readsHanging).as("nothing has waited for them").hasPositiveValue();
    assertThat(folder.resolve("work")).isEmptyDirectory();
    store.resume();
    await(() -> store.streamsOpen.get() == 0);
  }

  /** On a disk that is too small for the file, the task's own thread reads. */
  @Test
  void interruptEndsARead() throws Exception {
    KeyedStateHandle[] checkpoint = fill(6);
    try (Subtask subtask = weir("deadline", "1d", "local-disk", "1m").open(checkpoint)) {
      blobs.check(subtask, IntStream.of(0));
      store.hangReadsOf(1);
      AtomicReference<Thread> thread = new AtomicReference<>();
      FutureTask<Void> task = inBackground(() -> {
        thread.set(Thread.currentThread());
        assertThatThrownBy(() -> blobs.checkAll(subtask)).hasMessageContaining("interrupted");
        assertThat(Thread.interrupted()).isTrue();
      });
      await(() -> store.readsHanging.get() > 0);
      await(() -> thread.get() != null);
      thread.get().interrupt();
      try {
        task.get(5, TimeUnit.SECONDS);
      } catch (TimeoutException waitsForTheBackground) {
        // Only closing ends a wait for another thread's read. The task's next one must still fail.
        store.resume();
        task.get();
      }
    }
  }

  @Test
  void checkpointThatWaitsForAFileCanBeCancelled() throws Exception {
    KeyedStateHandle[] checkpoint = fill(LARGE_MEGABYTES);
    store.hangReadsOf(DOWNLOADS);
    try (Subtask subtask = weir("deadline", "1d").open(checkpoint)) {
      RunnableFuture<?> full = subtask.trigger(2, CheckpointType.FULL_CHECKPOINT);
      FutureTask<Void> upload = inBackground(full::run);
      await(() -> store.readsHanging.get() >= 2);
      full.cancel(true);
      upload.get();
      subtask.abort(2);
      blobs.check(subtask, someKeys());
      assertThat(subtask.checkpoint(3).getCheckpointedSize()).isLessThan(50_000);
    }
  }

  @Test
  void restartsLeaveNoThreadsOrStreams() throws Exception {
    KeyedStateHandle[] checkpoint = fill(6);
    int threads = new File("/proc/self/task").list().length;
    for (int round = 0; round < 50; round++) {
      CloseableRegistry restore = new CloseableRegistry();
      try (Subtask subtask = weir().cancellation(restore).open(checkpoint)) {
        restore.close();
        blobs.check(subtask, IntStream.of(round));
      }
    }
    await(() -> store.streamsOpen.get() == 0);
    assertThat(Thread.getAllStackTraces().keySet()).noneMatch(any -> any.getName().equals("weir"));
    assertThat(new File("/proc/self/task").list().length).isLessThan(threads + 30);
  }
}
