package weir.flink;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.function.LongSupplier;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.metrics.groups.TaskIOMetricGroup;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.jvm.Counts;
import weir.jvm.Counts.Count;
import weir.jvm.NativeBackend;

/** Tells the log what holds a subtask back: stalls, or one key. For the task's thread. */
final class Watch<K> {
  private static final Logger LOG = LoggerFactory.getLogger(Watch.class);
  private static final long FIRST_LOOK_MILLIS = 10_000;
  private static final long LOOK_MILLIS = 60_000;

  private final String subtask;
  private final NativeBackend backend;
  private final LongSupplier brakedNanos;
  private final TtlTimeProvider clock;
  private final TaskIOMetricGroup task;
  private final HotKeys<K> hotKeys;
  private long lastLook;
  private long pause = FIRST_LOOK_MILLIS;
  private long restedMillis;
  private long stalls;
  private long stallMillis;
  private long diskMillis;

  Watch(StateBackend.KeyedStateBackendParameters<K> of, TypeSerializer<K> keySerializer,
      NativeBackend backend, LongSupplier brakedNanos) {
    this.backend = backend;
    this.brakedNanos = brakedNanos;
    subtask = LogText.subtask(of);
    clock = of.getTtlTimeProvider();
    task = of.getEnv().getMetricGroup().getIOMetricGroup();
    hotKeys = new HotKeys<>(subtask, keySerializer, of.getNumberOfKeyGroups());
    lastLook = clock.currentTimestamp();
  }

  /** Returns how many keys later the next sample is due. */
  int sample(K key) {
    hotKeys.sample(key);
    lookIfDue();
    return hotKeys.stride();
  }

  void lookIfDue() {
    long now = clock.currentTimestamp();
    long elapsed = now - lastLook;
    if (elapsed >= pause) {
      long rested = task.getIdleTimeMsPerSecond().getAccumulatedCount()
          + task.getAccumulatedBackPressuredTimeMs();
      hotKeys.look(1 - (double) (rested - restedMillis) / elapsed);
      restedMillis = rested;
      logStalls();
      lastLook = now;
      pause = LOOK_MILLIS;
    }
  }

  /** Those since the last look. */
  void logStalls() {
    backend.counts().ifPresent(this::logStalls);
  }

  private void logStalls(Counts counts) {
    long seconds = Math.max(1, (clock.currentTimestamp() - lastLook) / 1000);
    long allStalls = counts.get(Count.STALLS);
    long allStallMillis = NANOSECONDS.toMillis(counts.get(Count.STALL_NANOS));
    long allDiskMillis =
        NANOSECONDS.toMillis(counts.get(Count.DISK_WAIT_NANOS) + brakedNanos.getAsLong());
    if (allStalls > stalls) {
      LOG.info("{} stalled {} times in the last {} s, for {} ms in all: it wrote faster than its "
          + "files could be written. More memory or a faster disk would help.",
          subtask, allStalls - stalls, seconds, allStallMillis - stallMillis);
    }
    if (allDiskMillis > diskMillis) {
      LOG.warn("{} waited for room on the disk for {} ms of the last {} s. Raise {}, or take "
          + "checkpoints more often.",
          subtask, allDiskMillis - diskMillis, seconds, WeirOptions.LOCAL_DISK.key());
    }
    stalls = allStalls;
    stallMillis = allStallMillis;
    diskMillis = allDiskMillis;
  }
}
