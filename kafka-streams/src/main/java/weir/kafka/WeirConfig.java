package weir.kafka;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** Weir's settings, which go among those of the application. All are optional. */
public final class WeirConfig {
  /** The native memory of all stores in the process, such as "2g". */
  public static final String MEMORY = "weir.memory";
  /** A directory or s3://bucket/prefix that all instances reach. */
  public static final String SNAPSHOTS = "weir.snapshots";
  /** The least time between two snapshots of a store. */
  public static final String SNAPSHOT_INTERVAL_MS = "weir.snapshot.interval.ms";
  public static final String S3_ENDPOINT = "weir.s3.endpoint";
  public static final String S3_REGION = "weir.s3.region";

  private static final List<String> NAMES =
      List.of(MEMORY, SNAPSHOTS, SNAPSHOT_INTERVAL_MS, S3_ENDPOINT, S3_REGION);
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,18}) ?(?:([kmgt])(?:i?b)?|b)?", Pattern.CASE_INSENSITIVE);
  private static final long LEAST_MEMORY = 1L << 20;
  private static final long LEAST_DEFAULT_MEMORY = 64L << 20;
  private static final long MOST_DEFAULT_MEMORY = 4L << 30;
  private static final long DEFAULT_INTERVAL_MS = 60_000;

  final long memory;
  final String snapshots;
  final long snapshotIntervalMs;
  final String s3Endpoint;
  final String s3Region;

  /** Throws a ConfigException that names what is wrong. Text that is not set is empty. */
  WeirConfig(Map<String, ?> settings) {
    for (Map.Entry<String, ?> setting : settings.entrySet()) {
      boolean isForWeir = setting.getKey().toLowerCase(Locale.ROOT).startsWith("weir.");
      if (isForWeir && !NAMES.contains(setting.getKey())) {
        throw new ConfigException(
            "Weir has no setting " + setting.getKey() + ", only " + String.join(", ", NAMES));
      }
    }
    String size = text(settings, MEMORY);
    memory = size.isEmpty() ? defaultMemory() : parseMemory(size);
    snapshots = text(settings, SNAPSHOTS);
    if (snapshots.startsWith("~")) {
      throw new ConfigException(SNAPSHOTS, snapshots, "Only a shell knows ~; write the whole path");
    }
    String interval = text(settings, SNAPSHOT_INTERVAL_MS);
    snapshotIntervalMs = interval.isEmpty()
        ? DEFAULT_INTERVAL_MS
        : (Long) ConfigDef.parseType(SNAPSHOT_INTERVAL_MS, interval, ConfigDef.Type.LONG);
    ConfigDef.Range.atLeast(0).ensureValid(SNAPSHOT_INTERVAL_MS, snapshotIntervalMs);
    s3Endpoint = text(settings, S3_ENDPOINT);
    s3Region = text(settings, S3_REGION);
  }

  private static String text(Map<String, ?> settings, String name) {
    return Objects.toString(settings.get(name), "").strip();
  }

  private static long parseMemory(String text) {
    Matcher size = SIZE.matcher(text);
    if (!size.matches()) {
      throw new ConfigException(MEMORY, text, "Write a whole number of bytes, or one like 512m");
    }
    String unit = Objects.toString(size.group(2), "b").toLowerCase(Locale.ROOT);
    int shift = 10 * "bkmgt".indexOf(unit);
    long count = Long.parseLong(size.group(1));
    if (count > Long.MAX_VALUE >> shift || count << shift < LEAST_MEMORY) {
      throw new ConfigException(MEMORY, text, "It must be at least 1m, and fit a long");
    }
    return count << shift;
  }

  /** A quarter of what the heap leaves of the machine's memory, or of the container's. */
  private static long defaultMemory() {
    long machine = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
        .getTotalPhysicalMemorySize();
    long quarter = (machine - Runtime.getRuntime().maxMemory()) / 4;
    return Math.max(LEAST_DEFAULT_MEMORY, Math.min(MOST_DEFAULT_MEMORY, quarter));
  }
}
