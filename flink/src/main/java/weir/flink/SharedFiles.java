package weir.flink;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * Knows which uploaded files a checkpoint may refer to instead of uploading them again.
 *
 * <p>The job manager deletes a file once a checkpoint without it replaces the last one with it, and
 * news of that may come late or never. So a file is safe only if the last confirmed checkpoint has
 * it, and every later one that might complete has the very same copy.
 *
 * <p>A second copy thus makes the first useless, and checkpoints that always overlap would upload
 * the file for ever. So a checkpoint first waits for news of the one that has the copy, but only
 * for as long as that one's upload took.
 */
final class SharedFiles {
  private final LongSupplier nanoTime;
  /** From the confirmed one on. */
  private final NavigableMap<Long, Checkpoint> checkpoints = new TreeMap<>();

  /**
   * The restored files count as confirmed, also after a rescale. If the job does not own them,
   * Flink asks for full checkpoints until one has completed.
   */
  SharedFiles(Map<String, StreamStateHandle> restored, LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    Checkpoint first = new Checkpoint(Long.MIN_VALUE, null);
    first.files.putAll(restored);
    checkpoints.put(first.id, first);
  }

  /** Call it at the barrier. Without a test of what it may reuse, the checkpoint is a full one. */
  synchronized Checkpoint begin(long id, Predicate<StreamStateHandle> reusable) {
    Checkpoint checkpoint = new Checkpoint(id, reusable);
    if (id > checkpoints.firstKey()) {
      checkpoints.put(id, checkpoint);
    }
    return checkpoint;
  }

  /** It reuses no file, and none of its own is reused. */
  Checkpoint beginSavepoint(long id) {
    return new Checkpoint(id, null);
  }

  synchronized void completed(long id) {
    if (checkpoints.containsKey(id)) {
      checkpoints.headMap(id).clear();
      notifyAll();
    }
  }

  synchronized void aborted(long id) {
    if (id > checkpoints.firstKey()) {
      checkpoints.remove(id);
      notifyAll();
    }
  }

  /** The files of one checkpoint. Each claim is followed by {@link #uploaded} or an abort. */
  final class Checkpoint {
    private final long id;
    private final Map<String, StreamStateHandle> files = new HashMap<>();
    private final Set<String> claimed = new HashSet<>();
    /** Null if it reuses nothing, or nothing more. */
    private Predicate<StreamStateHandle> reusable;
    private long uploadNanos;
    private Long uploadingSince;

    private Checkpoint(long id, Predicate<StreamStateHandle> reusable) {
      this.id = id;
      this.reusable = reusable;
    }

    /** Returns the files to upload first: those of which no copy is safe, or may become so. */
    Set<String> claimNew(Set<String> needed) {
      synchronized (SharedFiles.this) {
        Set<String> missing = reuseAmong(needed);
        missing.removeIf(file -> uploaderOf(file) != null);
        return claim(missing);
      }
    }

    /** Waits for the copies that may become safe, and returns the files that are still missing. */
    Set<String> claimRest(Set<String> needed) throws InterruptedException {
      synchronized (SharedFiles.this) {
        long start = nanoTime.getAsLong();
        Set<String> missing = reuseAmong(needed);
        long patience = longestUploadOf(missing);
        long waited = 0;
        while (waited < patience && missing.stream().anyMatch(file -> uploaderOf(file) != null)) {
          TimeUnit.NANOSECONDS.timedWait(SharedFiles.this, patience - waited);
          missing = reuseAmong(missing);
          waited = nanoTime.getAsLong() - start;
        }
        return claim(missing);
      }
    }

    void uploaded(Map<String, StreamStateHandle> copies) {
      synchronized (SharedFiles.this) {
        files.putAll(copies);
        uploadNanos = uploadNanosSoFar();
        uploadingSince = null;
      }
    }

    /** Returns the copies of earlier checkpoints, all of which it must refer to. */
    Map<String, StreamStateHandle> finish() {
      synchronized (SharedFiles.this) {
        reusable = null;
        Map<String, StreamStateHandle> reused = new HashMap<>(files);
        reused.keySet().removeAll(claimed);
        return reused;
      }
    }

    private Set<String> claim(Set<String> missing) {
      claimed.addAll(missing);
      uploadingSince = nanoTime.getAsLong();
      return missing;
    }

    /** Returns the files that it still lacks. */
    private Set<String> reuseAmong(Set<String> needed) {
      Set<String> missing = new HashSet<>(needed);
      missing.removeIf(file -> files.containsKey(file) || reuse(file));
      return missing;
    }

    /** Earlier checkpoints that have not come to this file yet are bound to the copy too. */
    private boolean reuse(String file) {
      StreamStateHandle copy = checkpoints.firstEntry().getValue().files.get(file);
      if (copy == null || !mayReuse()) {
        return false;
      }
      Collection<Checkpoint> chain = checkpoints.headMap(id, true).values();
      if (!chain.stream().allMatch(checkpoint -> checkpoint.accepts(file, copy))) {
        return false;
      }
      chain.forEach(checkpoint -> checkpoint.files.put(file, copy));
      return true;
    }

    private boolean mayReuse() {
      return reusable != null && checkpoints.get(id) == this;
    }

    private boolean accepts(String file, StreamStateHandle copy) {
      return files.containsKey(file)
          ? files.get(file) == copy
          : reusable != null && !claimed.contains(file) && reusable.test(copy);
    }

    /** The latest unconfirmed checkpoint whose copy this one may come to reuse, or null. */
    private Checkpoint uploaderOf(String file) {
      if (!mayReuse()) {
        return null;
      }
      return checkpoints.subMap(checkpoints.firstKey(), false, id, false).descendingMap().values()
          .stream().filter(earlier -> earlier.claimed.contains(file)).findFirst().orElse(null);
    }

    private long longestUploadOf(Set<String> missing) {
      return missing.stream().map(this::uploaderOf)
          .mapToLong(uploader -> uploader == null ? 0 : uploader.uploadNanosSoFar())
          .max().orElse(0);
    }

    private long uploadNanosSoFar() {
      return uploadNanos + (uploadingSince == null ? 0 : nanoTime.getAsLong() - uploadingSince);
    }
  }
}
