package weir.flink;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * Knows which uploaded files a checkpoint may refer to instead of uploading them again.
 *
 * <p>The job manager deletes a file once a checkpoint without it replaces the last one with it, and
 * news of that may come late or never. So a file is safe only if the last confirmed checkpoint has
 * it, and every later one that might complete has the very same copy.
 */
final class SharedFiles {
  /** The files by id of each checkpoint, from the confirmed one on. */
  private final NavigableMap<Long, Map<String, StreamStateHandle>> checkpoints = new TreeMap<>();
  private long confirmed = Long.MIN_VALUE;

  /**
   * The restored files count as confirmed, also after a rescale. If the job does not own them,
   * Flink asks for full checkpoints until one has completed.
   */
  SharedFiles(Map<String, StreamStateHandle> restored) {
    checkpoints.put(confirmed, restored);
  }

  /** Until its files are known, a checkpoint counts as having none. */
  synchronized void begin(long checkpoint) {
    if (checkpoint > confirmed) {
      checkpoints.put(checkpoint, Map.of());
    }
  }

  /** Returns the files that the checkpoint may reuse, and records that it does. */
  synchronized Map<String, StreamStateHandle> reuse(
      long checkpoint, Set<String> ids, Predicate<StreamStateHandle> allowed) {
    if (checkpoint <= confirmed) {
      return Map.of();
    }
    Map<String, StreamStateHandle> safe = new HashMap<>(checkpoints.get(confirmed));
    safe.keySet().retainAll(ids);
    safe.values().removeIf(allowed.negate());
    for (Map<String, StreamStateHandle> earlier : checkpoints.headMap(checkpoint).values()) {
      safe.entrySet().removeIf(file -> earlier.get(file.getKey()) != file.getValue());
    }
    checkpoints.replace(checkpoint, safe);
    return safe;
  }

  synchronized void stored(long checkpoint, Map<String, StreamStateHandle> files) {
    if (checkpoint > confirmed) {
      checkpoints.replace(checkpoint, files);
    }
  }

  synchronized void completed(long checkpoint) {
    if (checkpoints.containsKey(checkpoint)) {
      confirmed = checkpoint;
      checkpoints.headMap(checkpoint).clear();
    }
  }

  synchronized void aborted(long checkpoint) {
    if (checkpoint > confirmed) {
      checkpoints.remove(checkpoint);
    }
  }
}
