package weir.kafka;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Finds out when a standby last had all of its changelog, and never waits for the brokers. It asks
 * where the changelog ends, and asks again once the standby has got there.
 */
final class CatchUp {
  private final Supplier<CompletableFuture<Long>> askForLastOffset;
  private CompletableFuture<Long> lastOffset;
  private long askedAt;
  private long currentAt;

  CatchUp(Supplier<CompletableFuture<Long>> askForLastOffset) {
    this.askForLastOffset = askForLastOffset;
    ask();
  }

  /** For a standby that has come to this offset. Zero until it is known. */
  long currentAt(long offset) {
    boolean isAnswered = lastOffset.isDone() && !lastOffset.isCompletedExceptionally();
    if (isAnswered && offset >= lastOffset.join()) {
      currentAt = askedAt;
      ask();
    } else if (lastOffset.isCompletedExceptionally()) {
      ask();
    }
    return currentAt;
  }

  private void ask() {
    askedAt = System.currentTimeMillis();
    lastOffset = askForLastOffset.get();
  }
}
