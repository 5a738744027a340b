package weir.flink.differential;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.CheckpointStorageAccess;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.filesystem.FsCheckpointStorageAccess;

/**
 * Does a job manager's part in checkpoints. It retains one, and deletes files as soon as Flink
 * would, so a backend that refers to a file for too long cannot be restored.
 */
final class Coordinator {
  final CheckpointStorageAccess storage;
  private final List<Snapshot> pending = new ArrayList<>();
  private final Backend backend;
  private final boolean mayLogChanges;
  private boolean deletes;
  private SharedStateRegistry registry = new SharedStateRegistryImpl();
  private long lastId;
  /** Null before the first. */
  private Snapshot latest;
  private Snapshot claimed;
  /** Owns the files of a snapshot that was restored and not claimed, until the next completes. */
  private SharedStateRegistry formerOwner;

  Coordinator(Backend backend, Program program, URI folder) throws IOException {
    this.backend = backend;
    deletes = backend.survivesDeletions();
    mayLogChanges = program.mayLogChanges;
    storage = new FsCheckpointStorageAccess(new org.apache.flink.core.fs.Path(folder),
        null, new JobID(), program.inlineBytes, 4096 + program.inlineBytes);
  }

  Snapshot latest() {
    return latest;
  }

  int pendingCount() {
    return pending.size();
  }

  void trigger(List<Instance> instances) throws Exception {
    pending.add(begin(
        formerOwner == null ? CheckpointType.CHECKPOINT : CheckpointType.FULL_CHECKPOINT,
        instances));
  }

  void upload(int index) throws Exception {
    pending.get(index).upload(registry);
  }

  /** Returns its id. */
  long abort(int index) throws Exception {
    Snapshot checkpoint = pending.remove(index);
    checkpoint.discard();
    return checkpoint.id;
  }

  void abortAll() throws Exception {
    while (!pending.isEmpty()) {
      abort(0);
    }
  }

  /** Returns its id. Earlier ones that are still pending are dropped. */
  long complete(int index) throws Exception {
    upload(index);
    for (int i = 0; i < index; i++) {
      abort(0);
    }
    Snapshot next = pending.remove(0);
    if (deletes) {
      deleteWhatIsSubsumedBy(next);
    }
    formerOwner = null;
    latest = next;
    return latest.id;
  }

  private void deleteWhatIsSubsumedBy(Snapshot next) throws Exception {
    // The changelog goes on referring to the private files of the snapshot that it started from.
    if (latest != null && !(mayLogChanges && latest == claimed)) {
      latest.discard();
    }
    if (formerOwner != null) {
      formerOwner.unregisterUnusedState(Long.MAX_VALUE);
    }
    registry.unregisterUnusedState(next.id);
  }

  /** The backends are not told that a savepoint has completed. */
  Snapshot savepoint(SavepointFormatType format, List<Instance> instances) throws Exception {
    Snapshot savepoint = begin(SavepointType.savepoint(format), instances);
    savepoint.upload(new SharedStateRegistryImpl());
    return savepoint;
  }

  /** Becomes the coordinator of a new job, which starts from the snapshot. */
  void startFrom(Snapshot snapshot, boolean claim) throws Exception {
    abortAll();
    // Under the changelog, the first subtask to be done with a canonical savepoint deletes it.
    deletes &= !(mayLogChanges && snapshot.canonical);
    latest = snapshot;
    claimed = claim ? snapshot : null;
    formerOwner = claim ? null : registry;
    registry = new SharedStateRegistryImpl();
    // On Flink 1.20, RocksDB refers to its source again if it hears of no later checkpoint.
    if (claim || backend == Backend.ROCKSDB) {
      snapshot.register(registry);
    }
  }

  private Snapshot begin(SnapshotType type, List<Instance> instances) throws Exception {
    lastId++;
    return new Snapshot(lastId, type, instances, storage.initializeLocationForCheckpoint(lastId));
  }
}
