package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Checkpoints that overlap, by a clock that only uploads move. */
@Timeout(120)
class SharedFilesTest {
  private static final Duration SLOW = Duration.ofHours(1);
  private static final Set<String> FILE = Set.of("file");

  private final AtomicLong now = new AtomicLong();
  private final SharedFiles shared = new SharedFiles(Map.of(), now::get);

  private SharedFiles.Checkpoint begin(long id) {
    return shared.begin(id, copy -> true);
  }

  private void upload(SharedFiles.Checkpoint checkpoint, Set<String> files, Duration time) {
    now.addAndGet(time.toNanos());
    checkpoint.uploaded(files.stream().collect(Collectors.toMap(
        file -> file, file -> (StreamStateHandle) new ByteStreamStateHandle(file, new byte[0]))));
  }

  private void store(SharedFiles.Checkpoint checkpoint, Set<String> files, Duration time) {
    upload(checkpoint, checkpoint.claimNew(files), time);
    checkpoint.finish();
  }

  /** Returns once the checkpoint waits, or has its answer. */
  private static Future<Set<String>> claimRest(SharedFiles.Checkpoint checkpoint, Set<String> files)
      throws InterruptedException {
    FutureTask<Set<String>> rest = new FutureTask<>(() -> checkpoint.claimRest(files));
    Thread thread = new Thread(rest);
    thread.setDaemon(true);
    thread.start();
    while (thread.isAlive() && thread.getState() != Thread.State.TIMED_WAITING) {
      thread.join(1);
    }
    return rest;
  }

  @Test
  void checkpointsThatAlwaysOverlapUploadEachFileOnce() throws Exception {
    Set<String> files = new HashSet<>(FILE);
    store(begin(1), files, SLOW);
    for (int id = 2; id <= 20; id++) {
      files.add("file" + id);
      SharedFiles.Checkpoint checkpoint = begin(id);
      Set<String> fresh = checkpoint.claimNew(files);
      assertThat(fresh).containsExactly("file" + id);
      upload(checkpoint, fresh, SLOW);

      Future<Set<String>> rest = claimRest(checkpoint, files);
      shared.completed(id - 1);
      assertThat(rest.get()).isEmpty();
      upload(checkpoint, Set.of(), Duration.ZERO);
      assertThat(checkpoint.finish()).hasSize(id - 1);
    }
  }

  @Test
  void theWaitEndsWhenEitherCheckpointIsAborted() throws Exception {
    store(begin(1), FILE, SLOW);
    Future<Set<String>> second = claimRest(begin(2), FILE);
    Future<Set<String>> third = claimRest(begin(3), FILE);
    shared.aborted(3);
    assertThat(third.get()).isEqualTo(FILE);
    assertThat(second).isNotDone();
    shared.aborted(1);
    assertThat(second.get()).isEqualTo(FILE);
  }

  @Test
  void withoutNewsTheFileIsUploadedAgainAndTheOldCopyIsNeverUsed() throws Exception {
    store(begin(1), FILE, Duration.ofMillis(1));
    SharedFiles.Checkpoint second = begin(2);
    Future<Set<String>> rest = claimRest(second, FILE);
    now.addAndGet(Duration.ofMillis(1).toNanos());
    assertThat(rest.get()).isEqualTo(FILE);

    shared.completed(1);
    SharedFiles.Checkpoint third = begin(3);
    assertThat(claimRest(third, FILE).get()).isEqualTo(FILE);
    assertThat(third.finish()).isEmpty();
  }

  @Test
  void aCheckpointKeepsTheCopyThatALaterOneReuses() {
    store(begin(1), FILE, SLOW);
    shared.completed(1);
    SharedFiles.Checkpoint second = begin(2);
    assertThat(begin(3).claimNew(FILE)).isEmpty();
    assertThat(second.claimNew(Set.of())).isEmpty();
    assertThat(second.finish()).containsOnlyKeys(FILE);
  }

  @Test
  void nothingIsReusedPastAFullCheckpoint() throws Exception {
    store(begin(1), FILE, SLOW);
    shared.completed(1);
    SharedFiles.Checkpoint full = shared.begin(2, null);
    assertThat(begin(3).claimNew(FILE)).isEqualTo(FILE);
    assertThat(full.claimNew(FILE)).isEqualTo(FILE);
  }
}
