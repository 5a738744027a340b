package weir.jvm;

/** One limit for the memory of all backends that are opened with it. They may outlive it. */
public final class Budget extends NativeObject {
  public Budget(NativeLibrary library, long bytes) {
    super(library, library.newBudget(bytes));
  }

  public synchronized long used() {
    return isClosed() ? 0 : library.budgetUsed(address());
  }

  /** Valid until the budget is closed. */
  synchronized long share() {
    return address();
  }

  @Override
  void free(long budget) {
    library.freeBudget(budget);
  }
}
