package weir.jvm;

/** One limit for the memory of all backends that are opened with it. They may outlive it. */
public final class Budget extends NativeObject {
  /** They share a pool of at most that many threads, or with zero, of Weir's default. */
  public Budget(NativeLibrary library, long bytes, int threads) {
    super(library, library.newBudget(bytes, threads));
  }

  public synchronized long used() {
    return isClosed() ? 0 : library.budgetUsed(address());
  }

  /** Valid until the budget is closed. */
  synchronized long share() {
    return address();
  }

  @Override
  protected void free(long budget) {
    library.freeBudget(budget);
  }
}
