package weir.flink.jobs;

import java.util.BitSet;

/** Which records of a run were processed, and when. One that comes again counts once. */
final class Progress {
  volatile boolean sourceIsIdle;
  private final long from;
  private final long to;
  private final long firstTimed;
  private final BitSet done = new BitSet();
  private long count;
  private long started;
  private long timedFrom;
  private long ended;

  /** The time for the rest starts when as many are done as come before {@code firstTimed}. */
  Progress(long from, long to, long firstTimed) {
    this.from = from;
    this.to = to;
    this.firstTimed = firstTimed;
  }

  synchronized void start() {
    started = System.nanoTime();
  }

  synchronized void done(long index) {
    if (!done.get((int) (index - from))) {
      done.set((int) (index - from));
      count++;
      if (count == Math.max(1, firstTimed - from)) {
        timedFrom = System.nanoTime();
      }
      if (count == to - from) {
        ended = System.nanoTime();
      }
    }
  }

  /** A barrier then follows all records. */
  synchronized boolean isOver() {
    return count == to - from && sourceIsIdle;
  }

  synchronized double secondsToFirst() {
    return (timedFrom - started) / 1e9;
  }

  synchronized double secondsForRest() {
    return (ended - timedFrom) / 1e9;
  }
}
