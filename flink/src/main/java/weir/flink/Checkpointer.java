package weir.flink;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.checkpoint.filemerging.FileMergingSnapshotManager;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.DirectoryStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.PlaceholderStreamStateHandle;
import org.apache.flink.runtime.state.SnapshotResources;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.SnapshotStrategy;
import org.apache.flink.runtime.state.StateObject;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.util.FileUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.jvm.Cut;
import weir.jvm.NativeBackend;

/** Writes checkpoints and native savepoints. The task's thread only freezes the state. */
final class Checkpointer implements SnapshotStrategy<KeyedStateHandle, Checkpointer.Frozen> {
  private static final Logger LOG = LoggerFactory.getLogger(Checkpointer.class);

  /** The state at a barrier. */
  static final class Frozen implements SnapshotResources {
    private final byte[] keySerializer;
    private final List<StateMeta> states;
    private final Cut cut;

    private Frozen(byte[] keySerializer, List<StateMeta> states, Cut cut) {
      this.keySerializer = keySerializer;
      this.states = states;
      this.cut = cut;
    }

    @Override
    public void release() {
      cut.close();
    }
  }

  private final UUID backendId = UUID.randomUUID();
  private final int generation;
  private final NativeBackend backend;
  private final Catalog catalog;
  private final KeyGroupRange groups;
  private final TypeSerializer<?> keySerializer;
  private final SharedFiles shared;
  private final StoredCheckpoints stored;
  private final LocalRecoveryConfig localRecovery;

  Checkpointer(Restored<?> restored, Catalog catalog, KeyGroupRange groups,
      LocalRecoveryConfig localRecovery) {
    this.catalog = catalog;
    this.groups = groups;
    this.localRecovery = localRecovery;
    generation = restored.nextGeneration();
    backend = restored.backend();
    keySerializer = restored.keys().serializer();
    shared = new SharedFiles(restored.sharedFiles(), System::nanoTime);
    stored = new StoredCheckpoints(restored.reader());
  }

  void completed(long checkpoint) {
    shared.completed(checkpoint);
    stored.completed(checkpoint);
  }

  void aborted(long checkpoint) {
    shared.aborted(checkpoint);
    stored.aborted(checkpoint);
  }

  void close() {
    stored.close();
  }

  @Override
  public Frozen syncPrepareResources(long checkpoint) throws IOException {
    return new Frozen(MetaStream.snapshotOf(keySerializer), catalog.allForms(), backend.snapshot());
  }

  @Override
  public SnapshotResultSupplier<KeyedStateHandle> asyncSnapshot(Frozen frozen, long checkpoint,
      long timestamp, CheckpointStreamFactory storage, CheckpointOptions options) {
    if (frozen.states.isEmpty()) {
      return registry -> SnapshotResult.empty();
    }
    return new Upload(frozen, checkpoint, storage, options.getCheckpointType());
  }

  private final class Upload implements SnapshotResultSupplier<KeyedStateHandle> {
    private final Frozen frozen;
    private final long checkpoint;
    private final CheckpointStreamFactory storage;
    private final boolean shares;
    private final SharedFiles.Checkpoint ledger;
    private final Map<String, StreamStateHandle> uploaded = new ConcurrentHashMap<>();
    private final List<StateObject> others = new ArrayList<>();

    Upload(Frozen frozen, long checkpoint, CheckpointStreamFactory storage, SnapshotType type) {
      this.frozen = frozen;
      this.checkpoint = checkpoint;
      this.storage = storage;
      shares = type.getSharingFilesStrategy() != SnapshotType.SharingFilesStrategy.NO_SHARING;
      boolean reuses =
          type.getSharingFilesStrategy() == SnapshotType.SharingFilesStrategy.FORWARD_BACKWARD;
      ledger = shares
          ? shared.begin(checkpoint, reuses ? storage::couldReuseStateHandle : null)
          : shared.beginSavepoint(checkpoint);
    }

    @Override
    public SnapshotResult<KeyedStateHandle> get(CloseableRegistry registry) throws Exception {
      // Closing the registry ends the waits for the cut, its files and other checkpoints.
      Closeable abort = () -> {
        frozen.cut.cancel();
        shared.aborted(checkpoint);
      };
      try {
        registry.registerCloseable(abort);
        SnapshotResult<KeyedStateHandle> result = write(registry);
        if (registry.isClosed()) {
          throw new CancellationException("Checkpoint " + checkpoint + " was cancelled.");
        }
        return result;
      } catch (Exception e) {
        aborted(checkpoint);
        uploaded.values().forEach(StateUtil::discardStateObjectQuietly);
        others.forEach(StateUtil::discardStateObjectQuietly);
        throw e;
      } finally {
        registry.unregisterCloseable(abort);
      }
    }

    private SnapshotResult<KeyedStateHandle> write(CloseableRegistry registry) throws Exception {
      Cut.Contents cut = frozen.cut.await();
      byte[] meta = new MetaStream(cut.description, generation, frozen.keySerializer,
          keySerializer.getLength(), frozen.states).encode();
      StreamStateHandle metaHandle = Transfers.upload(
          new ByteArrayInputStream(meta), storage, CheckpointedStateScope.EXCLUSIVE,
          registry);
      others.add(metaHandle);

      upload(ledger.claimNew(cut.files), registry);
      upload(ledger.claimRest(cut.files), registry);
      Map<String, StreamStateHandle> reused = ledger.finish();
      storage.reusePreviousStateHandle(reused.values());

      KeyedStateHandle remote = remoteHandle(metaHandle, reused);
      if (!shares) {
        return SnapshotResult.of(remote);
      }
      Map<String, StreamStateHandle> all = new HashMap<>(reused);
      all.putAll(uploaded);
      stored.add(checkpoint, frozen.cut, all);
      return SnapshotResult.withLocalState(remote, keepLocalCopy(cut.paths, meta, all));
    }

    private void upload(Set<String> ids, CloseableRegistry registry) throws Exception {
      Transfers.forEach(ids, id -> upload(id, registry));
      ledger.uploaded(uploaded);
    }

    private void upload(String id, CloseableRegistry registry) throws IOException {
      CheckpointedStateScope scope =
          shares ? CheckpointedStateScope.SHARED : CheckpointedStateScope.EXCLUSIVE;
      try (Cut.LocalFile file = frozen.cut.fetch(id);
          InputStream in = Files.newInputStream(file.path())) {
        uploaded.put(id, Transfers.upload(in, storage, scope, registry));
      }
    }

    /** Flink deletes the files of a handle that it rejects, so reused ones go as placeholders. */
    private KeyedStateHandle remoteHandle(
        StreamStateHandle meta, Map<String, StreamStateHandle> reused) {
      Map<String, StreamStateHandle> files = new TreeMap<>(uploaded);
      reused.forEach((id, file) -> files.put(id, new PlaceholderStreamStateHandle(
          file.getStreamStateHandleID(), file.getStateSize(),
          FileMergingSnapshotManager.isFileMergingHandle(file))));
      long uploadedBytes = meta.getStateSize()
          + uploaded.values().stream().mapToLong(StateObject::getStateSize).sum();
      Map<String, StreamStateHandle> none = Map.of();
      return new IncrementalRemoteKeyedStateHandle(backendId, groups, checkpoint,
          named(shares ? files : none), named(shares ? none : files), meta, uploadedBytes);
    }

    /**
     * Null if task-local recovery is off. A restore finds in the checkpoint what the copy lacks.
     * Even an empty one is needed, as Flink's changelog would take none for an empty state.
     */
    private KeyedStateHandle keepLocalCopy(
        Map<String, Path> files, byte[] meta, Map<String, StreamStateHandle> remoteFiles) {
      if (!localRecovery.isLocalBackupEnabled()) {
        return null;
      }
      Path folder = localRecovery.getLocalStateDirectoryProvider().orElseThrow()
          .subtaskSpecificCheckpointDirectory(checkpoint).toPath().resolve("weir-" + backendId);
      try {
        Files.createDirectories(folder);
        for (Map.Entry<String, Path> file : files.entrySet()) {
          Transfers.linkOrCopy(file.getValue(), folder.resolve(file.getKey()));
        }
      } catch (IOException e) {
        LOG.warn("Cannot keep a local copy of checkpoint {} in {}.", checkpoint, folder, e);
        FileUtils.deleteDirectoryQuietly(folder.toFile());
      }
      KeyedStateHandle local = new IncrementalLocalKeyedStateHandle(backendId, checkpoint,
          DirectoryStateHandle.forPathWithSize(folder), groups,
          new ByteStreamStateHandle(folder.toString(), meta), named(remoteFiles));
      others.add(local);
      return local;
    }
  }

  private static List<HandleAndLocalPath> named(
      Map<String, StreamStateHandle> files) {
    return files.entrySet().stream()
        .map(file ->
            HandleAndLocalPath.of(file.getValue(), file.getKey()))
        .collect(Collectors.toList());
  }
}
