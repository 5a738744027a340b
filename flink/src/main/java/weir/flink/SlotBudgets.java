package weir.flink;

import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.memory.OpaqueMemoryResource;
import org.apache.flink.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.jvm.Budget;
import weir.jvm.DiskBudget;
import weir.jvm.NativeLibrary;

/** One backend's lease of the memory and the disk that all backends in its slot share. */
final class SlotBudgets implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SlotBudgets.class);
  private static final long UNMANAGED_BYTES = 256L << 20;

  private final NativeLibrary library;
  private final Settings settings;
  private final List<Path> directories;
  private final OpaqueMemoryResource<Budget> memory;
  private final OpaqueMemoryResource<DiskBudget> disk;

  /** The directories are for the log. */
  SlotBudgets(NativeLibrary library, MemoryManager slot, double fraction, Settings settings,
      List<Path> directories) throws Exception {
    this.library = library;
    this.settings = settings;
    this.directories = directories;
    memory = leaseMemory(slot, fraction);
    try {
      disk = settings.localDisk().isEmpty() ? null : slot.getExternalSharedMemoryResource(
          "weir-disk", bytes -> new DiskBudget(library, bytes),
          settings.localDisk().get().getBytes());
    } catch (Throwable e) {
      IOUtils.closeQuietly(memory);
      throw e;
    }
  }

  /** Of an external resource Flink only counts the users. Some tools give no managed memory. */
  private OpaqueMemoryResource<Budget> leaseMemory(MemoryManager slot, double fraction)
      throws Exception {
    if (settings.fixedMemory().isPresent()) {
      return slot.getExternalSharedMemoryResource("weir-fixed",
          bytes -> newBudget(bytes, "unmanaged memory for the slot"),
          settings.fixedMemory().get().getBytes());
    } else if (fraction > 0 && slot.getMemorySize() > 0) {
      return slot.getSharedMemoryResourceForManagedMemory(
          "weir", bytes -> newBudget(bytes, "managed memory for the slot"), fraction);
    }
    Budget own = newBudget(UNMANAGED_BYTES, "unmanaged memory for an operator that has no other");
    return new OpaqueMemoryResource<>(own, UNMANAGED_BYTES, own::close);
  }

  private Budget newBudget(long bytes, String origin) {
    LOG.info("Weir {} on Flink {} has {} of {}, {} threads, and {} in {}.", library.version(),
        Lines.RUNNING, LogText.size(bytes), origin,
        settings.threads().map(count -> "up to " + count).orElse("4 to 16"),
        settings.localDisk().map(MemorySize::getBytes)
            .map(limit -> "up to " + LogText.size(limit) + " of files").orElse("its files"),
        directories);
    return new Budget(library, bytes, settings.threads().orElse(0));
  }

  Budget memory() {
    return memory.getResourceHandle();
  }

  /** Null without a limit. */
  DiskBudget disk() {
    return disk == null ? null : disk.getResourceHandle();
  }

  @Override
  public void close() {
    IOUtils.closeAllQuietly(memory, disk);
  }
}
