package weir.jvm;

/** A cut that the engine is storing. Closing this changes nothing. */
public final class StoredCut extends NativeObject {
  StoredCut(NativeLibrary library, long address) {
    super(library, address);
  }

  /**
   * Its files stay until a later cut is complete. The backend then needs no earlier one, and the
   * files may leave its disk.
   */
  public synchronized void confirm() {
    library.settleStoredCut(address(), true);
  }

  /** It will never be complete. */
  public synchronized void withdraw() {
    library.settleStoredCut(address(), false);
  }

  @Override
  protected void free(long stored) {
    library.freeStoredCut(stored);
  }
}
