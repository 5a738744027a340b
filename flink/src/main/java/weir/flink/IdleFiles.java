package weir.flink;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * The streams that wait for their next read. Opening one costs S3A two requests. But each may hold
 * a connection, of which a file system has few for the whole process. So only a few keep theirs,
 * and only for a moment.
 */
final class IdleFiles {
  static final IdleFiles OF_PROCESS = new IdleFiles();
  static final int MOST_CONNECTED = 24;

  private static final int MOST_DISCONNECTED = 512;
  private static final long CONNECTED_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long DISCONNECTED_NANOS = TimeUnit.MINUTES.toNanos(1);
  /** Streams read across such a gap instead of asking anew. */
  private static final long SMALL_GAP = 64 << 10;

  // The longest idle come first.
  private final Deque<OpenFile> connected = new ArrayDeque<>();
  private final Deque<OpenFile> disconnected = new ArrayDeque<>();
  private boolean sweepIsDue;

  private IdleFiles() {}

  /** One whose connection is about to deliver this offset, or null. */
  synchronized OpenFile takeAt(StreamStateHandle handle, long offset) {
    return take(connected, file -> file.handle == handle && file.position() <= offset
        && offset - file.position() <= SMALL_GAP);
  }

  /** Of those that suit, the one that a download is least likely to go on with, or null. */
  synchronized OpenFile takeAny(StreamStateHandle handle, Predicate<OpenFile> suits) {
    Predicate<OpenFile> wanted = file -> file.handle == handle && suits.test(file);
    OpenFile found = take(disconnected, wanted);
    return found != null ? found : take(connected, wanted);
  }

  private static OpenFile take(Deque<OpenFile> files, Predicate<OpenFile> wanted) {
    OpenFile found = files.stream().filter(wanted).findFirst().orElse(null);
    files.remove(found);
    return found;
  }

  void put(OpenFile file) {
    put(file, connected);
  }

  private synchronized void put(OpenFile file, Deque<OpenFile> files) {
    if (file.owner.isClosed()) {
      file.closeInBackground();
    } else {
      files.add(file);
      trim();
    }
  }

  synchronized void closeAllOf(RangeReader owner) {
    for (Deque<OpenFile> files : List.of(connected, disconnected)) {
      files.stream().filter(file -> file.owner == owner).forEach(OpenFile::closeInBackground);
      files.removeIf(file -> file.owner == owner);
    }
  }

  private void trim() {
    while (hasTooMany(connected, MOST_CONNECTED, CONNECTED_NANOS)) {
      OpenFile file = connected.remove();
      Errands.POOL.execute(() -> disconnect(file));
    }
    while (hasTooMany(disconnected, MOST_DISCONNECTED, DISCONNECTED_NANOS)) {
      disconnected.remove().closeInBackground();
    }
    if (!sweepIsDue && connected.size() + disconnected.size() > 0) {
      CompletableFuture.delayedExecutor(CONNECTED_NANOS, TimeUnit.NANOSECONDS, Errands.POOL)
          .execute(this::sweep);
      sweepIsDue = true;
    }
  }

  private static boolean hasTooMany(Deque<OpenFile> files, int most, long idleNanos) {
    return files.size() > most || !files.isEmpty() && files.element().idleNanos() >= idleNanos;
  }

  private void disconnect(OpenFile file) {
    if (file.disconnect()) {
      put(file, disconnected);
    } else {
      file.closeInBackground();
    }
  }

  private synchronized void sweep() {
    sweepIsDue = false;
    trim();
  }
}
