package weir.flink;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.StringUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Names the key that limits a subtask. It judges by the latest samples alone, since in an old job
 * the counts from the start would hide a key that has just become hot.
 */
final class HotKeys<K> {
  private static final Logger LOG = LoggerFactory.getLogger(HotKeys.class);
  private static final int FEWEST_SAMPLES = 64;
  /** Primes, so that keys which come in a cycle are sampled evenly. */
  private static final int[] STRIDES = {1, 7, 61};
  private static final double HOT_SHARE = 1.0 / 3;
  private static final double BUSY_SHARE = 0.8;
  private static final int LOOKS_BETWEEN_REPEATS = 10;

  private final String subtask;
  private final TypeSerializer<K> serializer;
  private final int keyGroups;
  /** Hashes take no room, and keep none of the job's objects. */
  private final int[] hashes = new int[256];
  private long samples;
  private int hottest;
  private double share;
  private boolean awaitsKey;
  private int quietLooks;

  HotKeys(String subtask, TypeSerializer<K> serializer, int keyGroups) {
    this.subtask = subtask;
    this.serializer = serializer;
    this.keyGroups = keyGroups;
  }

  void sample(K key) {
    int hash = key.hashCode();
    hashes[(int) (samples++ % hashes.length)] = hash;
    if (awaitsKey && hash == hottest) {
      awaitsKey = false;
      quietLooks = LOOKS_BETWEEN_REPEATS;
      LOG.warn("One key limits {}: {} in key group {} has about {}% of its records and timers. "
          + "More parallelism cannot spread one key.", subtask, spell(key),
          KeyGroupRangeAssignment.assignToKeyGroup(key, keyGroups), Math.round(100 * share));
    }
  }

  /** It widens as the samples grow, so that a slow task is judged as soon as a fast one. */
  int stride() {
    return STRIDES[(int) Math.min(samples / FEWEST_SAMPLES, STRIDES.length - 1)];
  }

  /** Judges the samples since the last look. A hot key is named when it next comes by. */
  void look(double busyShare) {
    int[] sorted = Arrays.copyOf(hashes, (int) Math.min(samples, hashes.length));
    if (sorted.length < FEWEST_SAMPLES) {
      return;
    }
    samples = 0;
    Arrays.sort(sorted);
    int before = hottest;
    int most = 0;
    for (int start = 0, end = 1; end <= sorted.length; end++) {
      if (end == sorted.length || sorted[end] != sorted[start]) {
        if (end - start > most) {
          most = end - start;
          hottest = sorted[start];
        }
        start = end;
      }
    }
    share = (double) most / sorted.length;
    quietLooks = hottest == before ? Math.max(0, quietLooks - 1) : 0;
    awaitsKey = share >= HOT_SHARE && busyShare >= BUSY_SHARE && quietLooks == 0;
  }

  private String spell(K key) {
    try {
      String text = key.getClass().getName().startsWith("org.apache.flink.table.data.")
          ? SqlKeys.spell(key, serializer)
          : key.toString();
      return LogText.quote(text == null || text.startsWith(key.getClass().getName() + "@")
          ? "0x" + StringUtils.byteToHexString(
              InstantiationUtil.serializeToByteArray(serializer, key))
          : text);
    } catch (IOException | RuntimeException | LinkageError e) {
      return "a key that cannot be printed";
    }
  }
}
