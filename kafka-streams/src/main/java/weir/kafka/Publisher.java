package weir.kafka;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes one store's cuts in one root, in the background. A newer one displaces what waits. */
final class Publisher {
  /** A cut on its way. */
  static final class Job {
    final Cut cut;
    /** How many writes the store had taken. */
    final long writes;
    /** Runs first, in the background, and may turn the cut down. */
    final Predicate<Job> admit;

    Job(Cut cut, long writes, Predicate<Job> admit) {
      this.cut = cut;
      this.writes = writes;
      this.admit = admit;
    }
  }

  static final Duration FOR_EVER = Duration.ofNanos(Long.MAX_VALUE);
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);
  private static final int THREADS = 8;
  /** Apart, so that a slow network holds up no local snapshot. */
  private static final Executor LOCAL = newPool("weir-snapshot");
  private static final Executor REMOTE = newPool("weir-upload");

  final AtomicLong published = new AtomicLong();
  final AtomicLong failures = new AtomicLong();
  final AtomicLong bytes = new AtomicLong();
  volatile long savedWrites;
  volatile RuntimeException lastFailure;

  private final Root root;
  private final Executor threads;
  private final Runnable afterFirst;
  private long collectorFailures;
  private Job waiting;
  private boolean isScheduled;
  private boolean isWorking;
  private volatile boolean isClosed;

  /** It owns the root. The last argument runs in the background, after the first snapshot. */
  Publisher(Root root, boolean isLocal, Runnable afterFirst) {
    this.root = root;
    this.afterFirst = afterFirst;
    threads = isLocal ? LOCAL : REMOTE;
  }

  private static Executor newPool(String name) {
    ThreadPoolExecutor pool = new ThreadPoolExecutor(THREADS, THREADS, 1, TimeUnit.MINUTES,
        new LinkedBlockingQueue<>(), work -> {
          Thread thread = new Thread(work, name);
          thread.setDaemon(true);
          return thread;
        });
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** It owns the cut. */
  synchronized void offer(Job job) {
    dropWaiting();
    waiting = job;
    if (isClosed) {
      dropWaiting();
    } else if (!isScheduled) {
      threads.execute(this::publishNext);
      isScheduled = true;
    }
  }

  /** False if it is still at work. */
  synchronized boolean awaitIdle(Duration patience) {
    return awaitWhile(() -> isScheduled, patience);
  }

  synchronized boolean isIdle() {
    return !isScheduled;
  }

  /** Gives up what is under way. It does not wait for that to end. */
  synchronized void close() {
    isClosed = true;
    dropWaiting();
    root.cancel();
    if (!isWorking) {
      root.close();
    }
  }

  /** After that and {@link #close}, nothing more is written to the root. */
  synchronized void awaitEnd() {
    awaitWhile(() -> isWorking, FOR_EVER);
  }

  private boolean awaitWhile(BooleanSupplier condition, Duration patience) {
    long start = System.nanoTime();
    boolean wasInterrupted = false;
    while (condition.getAsBoolean() && System.nanoTime() - start < patience.toNanos()) {
      try {
        TimeUnit.NANOSECONDS.timedWait(this, patience.toNanos() - (System.nanoTime() - start));
      } catch (InterruptedException e) {
        wasInterrupted = true;
      }
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
    return !condition.getAsBoolean();
  }

  private void dropWaiting() {
    if (waiting != null) {
      waiting.cut.close();
      waiting = null;
    }
  }

  private void publishNext() {
    Job job = take();
    try {
      if (job != null) {
        publish(job);
      }
    } finally {
      finish();
    }
  }

  private synchronized Job take() {
    Job job = waiting;
    waiting = null;
    isWorking = job != null;
    return job;
  }

  /** It goes to the back of the queue, so that one busy store cannot keep a thread. */
  private synchronized void finish() {
    isWorking = false;
    isScheduled = false;
    notifyAll();
    if (isClosed) {
      root.close();
    } else if (waiting != null) {
      threads.execute(this::publishNext);
      isScheduled = true;
    }
  }

  private void publish(Job job) {
    try (Cut cut = job.cut) {
      if (!job.admit.test(job)) {
        return;
      }
      bytes.addAndGet(root.publish(cut));
      savedWrites = job.writes;
      lastFailure = null;
      if (published.getAndIncrement() == 0) {
        afterFirst.run();
      }
      noticeCollectorFailures();
    } catch (RuntimeException e) {
      lastFailure = e;
      if (!isClosed) {
        failures.incrementAndGet();
        LOG.warn("Weir could not publish a snapshot in {}: {}", root.uri, e.getMessage());
      }
    }
  }

  private void noticeCollectorFailures() {
    long before = collectorFailures;
    collectorFailures = root.collectorFailures();
    if (collectorFailures > before) {
      LOG.warn("Weir could not remove old snapshots in {}. `weir gc` shows why.", root.uri);
    }
  }
}
