package weir.flink;

import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.metrics.MetricGroup;
import weir.jvm.Budget;
import weir.jvm.Counts;
import weir.jvm.Counts.Count;
import weir.jvm.DiskBudget;
import weir.jvm.NativeBackend;

/** A subtask's gauges. They keep their last values while the backend is held up or closed. */
final class WeirMetrics {
  private static final long PATIENCE_SECONDS = 1;

  private final MetricGroup group;
  private final NativeBackend backend;
  private Counts counts = Counts.ZERO;
  private Future<Optional<Counts>> refresh;

  private WeirMetrics(MetricGroup group, NativeBackend backend) {
    this.group = group;
    this.backend = backend;
  }

  static WeirMetrics register(MetricGroup operator, NativeBackend backend, Budget budget) {
    MetricGroup group = operator.addGroup("weir");
    WeirMetrics metrics = new WeirMetrics(group, backend);
    group.gauge("writesAccepted", () -> metrics.read(Count.WRITTEN));
    group.gauge("writesUnchanged", () -> metrics.read(Count.UNCHANGED));
    group.gauge("hitRate", metrics::hitRate);
    group.gauge("diskReads", () -> metrics.read(Count.DISK_READS));
    group.gauge("memoryBytes", () -> metrics.read(Count.MEMORY_BYTES));
    group.gauge("slotMemoryBytes", budget::used);
    group.gauge("diskBytes", () -> metrics.read(Count.DISK_BYTES));
    group.gauge("diskBytesWritten", () -> metrics.read(Count.BYTES_WRITTEN));
    group.gauge("writeStalls", () -> metrics.read(Count.STALLS));
    group.gauge("hottestKeyShare", metrics::hottestKeyShare);
    group.gauge("remoteBytes", () -> metrics.read(Count.REMOTE_BYTES));
    group.gauge("remoteFiles", () -> metrics.read(Count.REMOTE_FILES));
    group.gauge("remoteReads", () -> metrics.read(Count.REMOTE_READS));
    group.gauge("remoteRetries", () -> metrics.read(Count.REMOTE_RETRIES));
    group.gauge("remoteBytesFetched", () -> metrics.read(Count.BYTES_FETCHED));
    return metrics;
  }

  void addLimit(DiskBudget disk, DiskBrake brake) {
    group.gauge("slotDiskBytes", disk::used);
    group.gauge("slotDiskBytesPinned", disk::pinned);
    group.gauge("evictions", () -> read(Count.EVICTIONS));
    group.gauge("diskWaitMillis",
        () -> TimeUnit.NANOSECONDS.toMillis(read(Count.DISK_WAIT_NANOS) + brake.pausedNanos()));
  }

  /** The task may wait for a store with the backend in hand, but a reporter serves many tasks. */
  private synchronized long read(Count count) {
    if (refresh == null || refresh.isDone()) {
      refresh = Errands.POOL.submit(backend::counts);
      counts = awaitRefresh().orElse(counts);
    }
    return counts.get(count);
  }

  private Optional<Counts> awaitRefresh() {
    try {
      return refresh.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    } catch (ExecutionException | TimeoutException e) {
      return Optional.empty();
    }
  }

  private synchronized double hitRate() {
    long hits = read(Count.MEMORY_READS);
    return share(hits, hits + counts.get(Count.DISK_READS));
  }

  private synchronized double hottestKeyShare() {
    return share(read(Count.OPERATIONS_OF_HOTTEST_KEY), counts.get(Count.OPERATIONS));
  }

  private static double share(long part, long whole) {
    return whole == 0 ? 0 : Math.min(1, (double) part / whole);
  }
}
