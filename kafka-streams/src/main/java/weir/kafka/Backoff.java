package weir.kafka;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers that a service has just kept a stream thread waiting in vain. A thread opens and closes
 * hundreds of stores in a row, and if it waited for each, it would lose its place in the group.
 */
final class Backoff {
  private static final Duration PAUSE = Duration.ofMinutes(1);
  private static final Map<List<String>, Backoff> OF_PLACE = new ConcurrentHashMap<>();

  private volatile long until = System.nanoTime();

  /** The one that all stores share whose snapshots go to the same place. */
  static Backoff ofSnapshots(WeirConfig config) {
    return OF_PLACE.computeIfAbsent(
        List.of(config.snapshots, config.s3Endpoint), unused -> new Backoff());
  }

  boolean isOn() {
    return System.nanoTime() - until < 0;
  }

  void start() {
    until = System.nanoTime() + PAUSE.toNanos();
  }
}
