package weir.flink;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import weir.jvm.Counts.Count;
import weir.jvm.DiskBudget;
import weir.jvm.NativeBackend;

/**
 * Slows a task down while its disk fills with what cannot leave.
 *
 * <p>Only a checkpoint makes room, and both its barrier and the news of its end need the task's
 * thread. A task that waited on a full disk would wait in vain, so it takes short pauses before
 * that: more and more, such that the rest of the disk lasts for about the deadline.
 */
final class DiskBrake {
  /** Compaction alone may pin half of the disk. */
  private static final double FREE_RUNNING_SHARE = 0.6;
  private static final int BYTES_PER_LOOK = 16 << 10;
  private static final long NANOS_PER_LOOK = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(1);
  private static final long UNKNOWN = -1;

  private final NativeBackend backend;
  private final DiskBudget disk;
  private final Duration deadline;
  private long requestBytes;
  private long lastLook = System.nanoTime();
  private long bytesAtLastLook = UNKNOWN;
  private volatile long pausedNanos;

  DiskBrake(NativeBackend backend, DiskBudget disk, Duration deadline) {
    this.backend = backend;
    this.disk = disk;
    this.deadline = deadline;
  }

  void onRequest(int bytes) {
    requestBytes += bytes;
    if (requestBytes >= BYTES_PER_LOOK) {
      requestBytes = 0;
      if (System.nanoTime() - lastLook >= NANOS_PER_LOOK) {
        // A pause counts as time between looks, or a burst would follow each.
        lastLook = System.nanoTime();
        look();
      }
    }
  }

  long pausedNanos() {
    return pausedNanos;
  }

  private void look() {
    double braked = (1 - FREE_RUNNING_SHARE) * disk.capacity;
    double pressure = 1 - (disk.capacity - disk.pinned()) / braked;
    long before = bytesAtLastLook;
    bytesAtLastLook = pressure <= 0
        ? UNKNOWN
        : backend.counts().map(counts -> counts.get(Count.BYTES_ACCEPTED)).orElse(UNKNOWN);
    if (before != UNKNOWN && bytesAtLastLook > before) {
      // As the pressure goes from 0 to 1, this adds up to 1.
      double share = 4 * Math.pow(pressure, 3) * (bytesAtLastLook - before) / braked;
      long pause = Math.min(LONGEST_PAUSE, (long) (share * deadline.toNanos()));
      pausedNanos += pause;
      LockSupport.parkNanos(pause);
    }
  }
}
