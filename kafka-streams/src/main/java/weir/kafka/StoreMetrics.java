package weir.kafka;

import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.streams.processor.internals.metrics.StreamsMetricsImpl;
import weir.kafka.NativeStore.Count;

/**
 * Weir's gauges, in the group and with the tags of Streams' own for the store. Streams removes them
 * with those, when it closes the store.
 */
final class StoreMetrics {
  private final StreamsMetricsImpl metrics;
  private final Setting setting;

  StoreMetrics(StreamsMetricsImpl metrics, Setting setting) {
    this.metrics = metrics;
    this.setting = setting;
  }

  void addCounts(ToLongFunction<Count> counts) {
    Function<Count, LongSupplier> of = count -> () -> counts.applyAsLong(count);
    add("unchanged-writes-total", "Writes that changed nothing", of.apply(Count.UNCHANGED));
    add("memory-reads-total", "Reads that needed no file", of.apply(Count.MEMORY_READS));
    add("disk-reads-total", "Reads that looked at files", of.apply(Count.DISK_READS));
    add("memory-bytes", "Native memory of the store's entries", of.apply(Count.MEMORY_BYTES));
    add("disk-bytes", "The size of the store's files", of.apply(Count.DISK_BYTES));
    add("remote-bytes", "Of its files, what is yet to be downloaded", of.apply(Count.REMOTE_BYTES));
    add("bytes-written-total", "Bytes written to its files", of.apply(Count.BYTES_WRITTEN));
    add("write-stalls-total", "Times that a write waited for the disk", of.apply(Count.STALLS));
  }

  void addBudget(Budget budget) {
    add("budget-bytes", "The native memory that all stores share", () -> budget.capacity);
    add("budget-used-bytes", "What all stores use of it", budget::used);
  }

  void addSnapshots(Snapshots snapshots) {
    add("snapshots-total", "Local snapshots", snapshots.local.published::get);
    add("snapshot-failures-total", "Local snapshots that failed", snapshots.local.failures::get);
    if (snapshots.remote != null) {
      add("uploads-total", "Snapshots in weir.snapshots", snapshots.remote.published::get);
      add("upload-failures-total", "Those that failed", snapshots.remote.failures::get);
      add("uploaded-bytes-total", "The bytes that were new in them", snapshots.remote.bytes::get);
    }
  }

  private void add(String name, String description, LongSupplier value) {
    Gauge<Long> gauge = (config, now) -> value.getAsLong();
    metrics.addStoreLevelMutableMetric(setting.task.toString(), setting.layout.metricsScope(),
        setting.layout.name, "weir-" + name, description, Sensor.RecordingLevel.INFO, gauge);
  }
}
