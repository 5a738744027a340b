package weir.kafka;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.streams.DslStoreFormat;
import org.apache.kafka.streams.internals.ApiUtils;

/** What kind of store it is, and so what its stored bytes mean. */
final class Layout {
  enum Kind { KEY_VALUE, WINDOW, SESSION }

  /** As for Kafka's RocksDB stores, so that both keep and drop the same entries. */
  private static final long SHORTEST_PERIOD_MS = 60_000;

  final String name;
  final Kind kind;
  final DslStoreFormat format;
  final long retention;
  final long windowSize;
  final boolean retainsDuplicates;
  /** Whether it serves an aggregation that emits windows as they close. */
  final boolean emitsOnClose;
  /** Whether scans over many keys go by time, in place of by segment and key. */
  final boolean hasTimeIndex;
  /** The time that one of RocksDB's segments spans. */
  final long period;
  /** What Streams' cache must be told, so that it keeps its entries in the store's order. */
  final long segment;

  private Layout(String name, Kind kind, DslStoreFormat format, long retention, long windowSize,
      boolean retainsDuplicates, boolean emitsOnClose, boolean isCached) {
    this.name = requireNonNull(name, "name cannot be null");
    this.kind = kind;
    this.format = format;
    this.retention = retention;
    this.windowSize = windowSize;
    this.retainsDuplicates = retainsDuplicates;
    this.emitsOnClose = emitsOnClose;
    hasTimeIndex = emitsOnClose && !isCached;
    period = Math.max(retention / 2, SHORTEST_PERIOD_MS);
    // A cache goes by segment and key. With one tumbling window in each, that is by time too.
    segment = emitsOnClose && isCached ? Math.max(windowSize, 1) : period;
  }

  static Layout keyValue(String name, DslStoreFormat format) {
    return new Layout(name, Kind.KEY_VALUE, format, 0, 0, false, false, true);
  }

  /** Streams puts no cache on sliding windows that are emitted as they close. */
  static Layout window(String name, DslStoreFormat format, Duration retention, Duration size,
      boolean retainsDuplicates, boolean emitsOnClose, boolean slides) {
    long retentionMs = millis(retention, "retentionPeriod");
    long sizeMs = millis(size, "windowSize");
    if (sizeMs > retentionMs) {
      throw new IllegalArgumentException("The window store " + name + " has a retention of "
          + retentionMs + " ms, which is shorter than its windows of " + sizeMs + " ms");
    }
    return new Layout(name, Kind.WINDOW, format, retentionMs, sizeMs, retainsDuplicates,
        emitsOnClose, !slides);
  }

  /** Nor on such sessions. They have no timestamps. */
  static Layout session(
      String name, DslStoreFormat format, Duration retention, boolean emitsOnClose) {
    return new Layout(name, Kind.SESSION,
        format == DslStoreFormat.HEADERS ? format : DslStoreFormat.PLAIN,
        millis(retention, "retentionPeriod"), 0, false, emitsOnClose, false);
  }

  private static long millis(Duration duration, String what) {
    long millis = ApiUtils.validateMillisecondDuration(
        duration, ApiUtils.prepareMillisCheckFailMsgPrefix(duration, what));
    if (millis < 0) {
      throw new IllegalArgumentException(what + " cannot be negative");
    }
    return millis;
  }

  boolean hasRanks() {
    return kind == Kind.SESSION || retainsDuplicates;
  }

  String metricsScope() {
    return kind == Kind.KEY_VALUE ? "weir" : "weir-" + word(kind);
  }

  /** A snapshot serves only a store in which all of these are the same. */
  Map<String, String> traits() {
    Map<String, String> traits = new TreeMap<>(Map.of("kind", word(kind), "format", word(format)));
    if (kind != Kind.KEY_VALUE) {
      traits.put("retention.ms", Long.toString(retention));
      traits.put("emits.on.close", Boolean.toString(emitsOnClose));
      traits.put("segment.ms", Long.toString(segment));
      traits.put("time.index", Boolean.toString(hasTimeIndex));
    }
    if (kind == Kind.WINDOW) {
      traits.put("window.ms", Long.toString(windowSize));
      traits.put("duplicates", Boolean.toString(retainsDuplicates));
    }
    return traits;
  }

  private static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
