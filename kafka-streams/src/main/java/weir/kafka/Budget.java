package weir.kafka;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.jvm.Handle;

/** The one limit on the memory of all stores in the process, which also share their threads. */
final class Budget extends Handle {
  private static final Logger LOG = LoggerFactory.getLogger(Budget.class);
  private static final SharedByKey<Class<?>, Budget> OF_PROCESS = new SharedByKey<>();

  final long capacity;
  private final Natives natives;

  private Budget(Natives natives, long capacity) {
    super(natives.newBudget(capacity));
    this.natives = natives;
    this.capacity = capacity;
    LOG.info("Weir's stores share {} MiB of native memory", capacity >> 20);
  }

  /** The first store that opens decides its size, until the last has closed. */
  static SharedByKey.Share<Budget> share(Natives natives, long capacity) {
    SharedByKey.Share<Budget> share =
        OF_PROCESS.share(Budget.class, () -> new Budget(natives, capacity));
    if (share.value.capacity != capacity) {
      LOG.warn("{} is {} bytes here, but open stores of this process have set it to {}",
          WeirConfig.MEMORY, capacity, share.value.capacity);
    }
    return share;
  }

  synchronized long used() {
    return isClosed() ? 0 : natives.budgetUsed(address());
  }

  /** Valid while a share is held. */
  synchronized long lend() {
    return address();
  }

  @Override
  protected void free(long budget) {
    natives.freeBudget(budget);
  }
}
