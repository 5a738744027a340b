package weir.jvm;

/** One limit for the working files of all backends that are opened with it. They may outlive it. */
public final class DiskBudget extends NativeObject {
  public final long capacity;

  public DiskBudget(NativeLibrary library, long bytes) {
    super(library, library.newDisk(bytes));
    capacity = bytes;
  }

  public synchronized long used() {
    return isClosed() ? 0 : library.diskUsed(address());
  }

  /** What cannot leave the disk, since it is in use or in no confirmed cut. */
  public synchronized long pinned() {
    return isClosed() ? 0 : library.diskPinned(address());
  }

  /** Valid until the budget is closed. */
  synchronized long share() {
    return address();
  }

  @Override
  protected void free(long disk) {
    library.freeDisk(disk);
  }
}
