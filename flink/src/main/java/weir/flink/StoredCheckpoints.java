package weir.flink;

import java.io.Closeable;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.runtime.state.StreamStateHandle;
import weir.jvm.Cut;
import weir.jvm.StoredCut;

/**
 * Tells the backend in which checkpoints it can find the files that are not on its disk.
 *
 * <p>The job manager deletes a file only when a later checkpoint completes, and none completes
 * without this subtask: a failover aborts those that its forerunner took part in. So the backend
 * learns of each checkpoint before that is acknowledged, and tries all that may be the latest.
 * News that is late or lost then only delays the moment when new files may leave the disk.
 */
final class StoredCheckpoints implements Closeable {
  private final RangeReader reader;
  /** Those of which there is no news yet. */
  private final NavigableMap<Long, StoredCut> pending = new TreeMap<>();
  private volatile boolean closed;

  StoredCheckpoints(RangeReader reader) {
    this.reader = reader;
  }

  /** Not for a savepoint, which its owner may delete at any time. */
  void add(long checkpoint, Cut cut, Map<String, StreamStateHandle> files) {
    if (closed) {
      return;
    }
    // It may wait for downloads, and the task's thread needs the monitor meanwhile.
    StoredCut stored = cut.storeAt(reader.filesOf(files));
    synchronized (this) {
      aborted(checkpoint);
      pending.put(checkpoint, stored);
      if (closed) {
        forget(pending);
      }
    }
  }

  synchronized void completed(long checkpoint) {
    if (pending.containsKey(checkpoint)) {
      pending.get(checkpoint).confirm();
      forget(pending.headMap(checkpoint, true));
    }
  }

  synchronized void aborted(long checkpoint) {
    try (StoredCut stored = pending.remove(checkpoint)) {
      if (stored != null) {
        stored.withdraw();
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    forget(pending);
    reader.close();
  }

  private static void forget(Map<Long, StoredCut> checkpoints) {
    checkpoints.values().forEach(StoredCut::close);
    checkpoints.clear();
  }
}
