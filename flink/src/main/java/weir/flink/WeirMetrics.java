package weir.flink;

import java.nio.ByteBuffer;
import org.apache.flink.metrics.MetricGroup;

/** A subtask's gauges. They keep their last values once the store is closed. */
final class WeirMetrics {
  /** In the order of Counts() in flink/native/backend_jni.cc. */
  private enum Count {
    WRITTEN, UNCHANGED, MEMORY_READS, DISK_READS, MEMORY_BYTES, DISK_BYTES, BYTES_WRITTEN, STALLS,
    OPERATIONS, OPERATIONS_OF_HOTTEST_KEY
  }

  private final Store store;
  private ByteBuffer counts = ByteBuffer.allocate(Count.values().length * Long.BYTES);

  private WeirMetrics(Store store) {
    this.store = store;
  }

  static void register(MetricGroup operator, Store store, Budget budget) {
    WeirMetrics metrics = new WeirMetrics(store);
    MetricGroup group = operator.addGroup("weir");
    group.gauge("writesAccepted", () -> metrics.read(Count.WRITTEN));
    group.gauge("writesUnchanged", () -> metrics.read(Count.UNCHANGED));
    group.gauge("hitRate", metrics::hitRate);
    group.gauge("memoryBytes", () -> metrics.read(Count.MEMORY_BYTES));
    group.gauge("slotMemoryBytes", budget::used);
    group.gauge("diskBytes", () -> metrics.read(Count.DISK_BYTES));
    group.gauge("diskBytesWritten", () -> metrics.read(Count.BYTES_WRITTEN));
    group.gauge("writeStalls", () -> metrics.read(Count.STALLS));
    group.gauge("hottestKeyShare", metrics::hottestKeyShare);
  }

  private synchronized long read(Count count) {
    counts = store.counts().orElse(counts);
    return last(count);
  }

  private long last(Count count) {
    return counts.getLong(count.ordinal() * Long.BYTES);
  }

  private synchronized double hitRate() {
    long hits = read(Count.MEMORY_READS);
    return share(hits, hits + last(Count.DISK_READS));
  }

  private synchronized double hottestKeyShare() {
    return share(read(Count.OPERATIONS_OF_HOTTEST_KEY), last(Count.OPERATIONS));
  }

  private static double share(long part, long whole) {
    return whole == 0 ? 0 : Math.min(1, (double) part / whole);
  }
}
