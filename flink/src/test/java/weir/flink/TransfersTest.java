package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class TransfersTest {
  @Test
  void stuckTransfersShareTheThreadsAndHoldUpNoOther() throws Exception {
    int callers = 5;
    Set<Thread> stuck = ConcurrentHashMap.newKeySet();
    CountDownLatch callersStuck = new CountDownLatch(callers);
    CountDownLatch release = new CountDownLatch(1);
    List<FutureTask<Void>> calls = new ArrayList<>();
    for (int i = 0; i < callers; i++) {
      calls.add(new FutureTask<>(() -> {
        Thread caller = Thread.currentThread();
        Transfers.forEach(Collections.nCopies(2 * Transfers.THREADS, caller), item -> {
          stuck.add(Thread.currentThread());
          if (Thread.currentThread() == caller) {
            callersStuck.countDown();
          }
          release.await();
        });
        return null;
      }));
      new Thread(calls.get(i)).start();
    }
    try {
      callersStuck.await();
      AtomicInteger moved = new AtomicInteger();
      Transfers.forEach(List.of(1, 2, 3), moved::addAndGet);
      assertThat(moved).hasValue(6);
      assertThat(stuck).hasSizeLessThanOrEqualTo(callers + Transfers.THREADS);
    } finally {
      release.countDown();
    }
    for (FutureTask<Void> call : calls) {
      call.get();
    }
  }

  @Test
  void aFailureComesOutOnceAllThatStartedHasEnded() {
    AtomicInteger started = new AtomicInteger();
    AtomicInteger running = new AtomicInteger();
    assertThatThrownBy(() -> Transfers.forEach(Collections.nCopies(1000, 0), item -> {
      if (started.incrementAndGet() == 3) {
        throw new IOException("The store is down.");
      }
      running.incrementAndGet();
      Thread.sleep(50);
      running.decrementAndGet();
    })).isInstanceOf(IOException.class);
    assertThat(running).hasValue(0);
    assertThat(started).hasValueLessThan(1000);
  }
}
