package weir.flink;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Threads for calls that may hang, so that whoever waits for one can give up. They belong to no
 * task: Flink's safety net does not close their streams, and they hold none of a job's classes.
 */
final class Errands {
  /** It has a thread for each call. Those who wait for the calls bound their number. */
  static final ExecutorService POOL = new ThreadPoolExecutor(
      0, Integer.MAX_VALUE, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), Errands::newThread);

  private Errands() {}

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(null, work, "weir-errand", 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(Errands.class.getClassLoader());
    return thread;
  }
}
