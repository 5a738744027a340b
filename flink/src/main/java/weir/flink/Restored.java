package weir.flink;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SavepointKeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.StateMigrationException;

/** A store opened from the handles that Flink gives a subtask, and what else they held. */
final class Restored<K> {
  private final ClassLoader userCode;
  private final CloseableRegistry cancellation;
  private final List<MetaStream> parts = new ArrayList<>();
  private final Map<String, Path> localFiles = new HashMap<>();
  private final Map<String, StreamStateHandle> remoteFiles = new HashMap<>();
  private final Map<String, StreamStateHandle> sharedFiles = new HashMap<>();
  private final Store store;
  private final KeyForms<K> keys;

  Restored(StateBackend.KeyedStateBackendParameters<K> parameters, Store.Home home)
      throws Exception {
    userCode = parameters.getEnv().getUserCodeClassLoader().asClassLoader();
    cancellation = parameters.getCancelStreamRegistry();
    keys = new KeyForms<>(parameters.getKeySerializer(), userCode);
    KeyGroupRange groups = parameters.getKeyGroupRange();

    try (CloseableRegistry importedCuts = new CloseableRegistry()) {
      for (KeyedStateHandle handle : parameters.getStateHandles()) {
        if (handle instanceof IncrementalKeyedStateHandle) {
          addCheckpoint((IncrementalKeyedStateHandle) handle);
        } else if (handle instanceof SavepointKeyedStateHandle) {
          addCanonical(handle.getIntersection(groups), home, parameters, importedCuts);
        } else if (handle != null) {
          throw MetaStream.foreign();
        }
      }
      List<byte[]> descriptions =
          parts.stream().map(part -> part.description).collect(Collectors.toList());
      store = new Store(home, groups, descriptions,
          files -> Transfers.forEach(files.keySet(), id -> fetch(id, files.get(id))));
    }
  }

  private void addCheckpoint(IncrementalKeyedStateHandle handle) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Transfers.download(handle.getMetaDataStateHandle(), bytes, cancellation);
    addPart(handle.getKeyGroupRange(), MetaStream.decode(bytes.toByteArray()));

    handle.getSharedStateHandles()
        .forEach(file -> sharedFiles.put(file.getLocalPath(), file.getHandle()));
    if (handle instanceof IncrementalLocalKeyedStateHandle) {
      Path folder =
          ((IncrementalLocalKeyedStateHandle) handle).getDirectoryStateHandle().getDirectory();
      for (Path file : FileUtils.listDirectory(folder)) {
        localFiles.put(file.getFileName().toString(), file);
      }
    } else {
      remoteFiles.putAll(sharedFiles);
      ((IncrementalRemoteKeyedStateHandle) handle).getPrivateState()
          .forEach(file -> remoteFiles.put(file.getLocalPath(), file.getHandle()));
    }
  }

  private void addPart(KeyGroupRange groups, MetaStream part)
      throws IOException, StateMigrationException {
    keys.add(groups, part.keySerializer);
    parts.add(part);
  }

  /** Makes a cut of the savepoint, so that its states are restored and not yet opened. */
  private void addCanonical(KeyedStateHandle handle, Store.Home home,
      StateBackend.KeyedStateBackendParameters<K> parameters, CloseableRegistry importedCuts)
      throws Exception {
    if (handle == null) {
      return;
    }
    try (Store scratch = new Store(home, handle.getKeyGroupRange(), List.of(), files -> { })) {
      CanonicalReader<K> reader = new CanonicalReader<>(
          scratch, parameters.getNumberOfKeyGroups(), parameters.getKeySerializer());
      List<StateMeta> states = reader.load(handle, userCode, cancellation);
      Cut cut = scratch.snapshot();
      importedCuts.registerCloseable(cut);
      Cut.Contents contents = cut.await();
      localFiles.putAll(contents.files);
      byte[] keySerializer = MetaStream.snapshotOf(reader.keySerializer());
      addPart(
          handle.getKeyGroupRange(), new MetaStream(contents.description, keySerializer, states));
    }
  }

  private void fetch(String id, Path target) throws IOException {
    if (localFiles.containsKey(id)) {
      Transfers.linkOrCopy(localFiles.get(id), target);
    } else if (remoteFiles.containsKey(id)) {
      Transfers.fetch(remoteFiles.get(id), target, cancellation);
    } else {
      throw new IOException("The checkpoint lacks the file " + id + ".");
    }
  }

  Store store() {
    return store;
  }

  List<MetaStream> parts() {
    return parts;
  }

  KeyForms<K> keys() {
    return keys;
  }

  /** The files, by id, that the job manager keeps track of. */
  Map<String, StreamStateHandle> sharedFiles() {
    return sharedFiles;
  }
}
