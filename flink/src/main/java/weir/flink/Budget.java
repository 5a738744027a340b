package weir.flink;

import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.memory.OpaqueMemoryResource;

/** The memory that all backends in a slot share. */
final class Budget extends NativeObject {
  private static final long UNMANAGED_BYTES = 256L << 20;

  private Budget(long bytes) {
    super(Native.newBudget(bytes));
  }

  /** Takes a share in the slot's managed memory. Some tools run operators with none. */
  static OpaqueMemoryResource<Budget> lease(MemoryManager memory, double fraction)
      throws Exception {
    if (fraction > 0 && memory.getMemorySize() > 0) {
      return memory.getSharedMemoryResourceForManagedMemory("weir", Budget::new, fraction);
    }
    Budget own = new Budget(UNMANAGED_BYTES);
    return new OpaqueMemoryResource<>(own, UNMANAGED_BYTES, own::close);
  }

  synchronized long used() {
    return isClosed() ? 0 : Native.budgetUsed(address());
  }

  /** The address is valid for as long as the caller holds its lease. */
  synchronized long share() {
    return address();
  }

  @Override
  void free(long budget) {
    Native.freeBudget(budget);
  }
}
