package weir.kafka;

import java.time.Duration;

/**
 * Remembers that a service has just kept a stream thread waiting in vain. A thread opens and closes
 * hundreds of stores in a row, and if it waited for each, it would lose its place in the group.
 */
final class Backoff {
  private static final Duration PAUSE = Duration.ofMinutes(1);

  private volatile long until = System.nanoTime();

  boolean isOn() {
    return System.nanoTime() - until < 0;
  }

  void start() {
    until = System.nanoTime() + PAUSE.toNanos();
  }
}
