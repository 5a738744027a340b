package weir.flink;

import org.apache.flink.metrics.MetricGroup;
import weir.jvm.Budget;
import weir.jvm.Counts;
import weir.jvm.Counts.Count;
import weir.jvm.NativeBackend;

/** A subtask's gauges. They keep their last values once the backend is closed. */
final class WeirMetrics {
  private final NativeBackend backend;
  private Counts counts = Counts.ZERO;

  private WeirMetrics(NativeBackend backend) {
    this.backend = backend;
  }

  static void register(MetricGroup operator, NativeBackend backend, Budget budget) {
    WeirMetrics metrics = new WeirMetrics(backend);
    MetricGroup group = operator.addGroup("weir");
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
  }

  private synchronized long read(Count count) {
    counts = backend.counts().orElse(counts);
    return counts.get(count);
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
