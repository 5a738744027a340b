package weir.flink;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
import weir.jvm.Cut;
import weir.jvm.NativeBackend;

/** A backend opened from the handles that Flink gives a subtask, and what else they held. */
final class Restored<K> {
  private final ClassLoader userCode;
  private final CloseableRegistry cancellation;
  private final KeyGroupRange groups;
  private final Parts stored = new Parts();
  private final Map<StateMeta, Integer> groupsOfForm = new LinkedHashMap<>();
  private final Map<String, Path> localFiles = new HashMap<>();
  private final Map<String, StreamStateHandle> remoteFiles = new HashMap<>();
  private final Map<String, StreamStateHandle> sharedFiles = new HashMap<>();
  private final NativeBackend backend;
  private final KeyForms<K> keys;

  Restored(StateBackend.KeyedStateBackendParameters<K> parameters, NativeBackend.Home home)
      throws Exception {
    userCode = parameters.getEnv().getUserCodeClassLoader().asClassLoader();
    cancellation = parameters.getCancelStreamRegistry();
    keys = new KeyForms<>(parameters.getKeySerializer(), userCode);
    groups = parameters.getKeyGroupRange();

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
      List<byte[]> descriptions = new ArrayList<>();
      stored.forEachNewest(groups, (part, range) -> {
        keys.add(range, part.meta.keySerializer);
        int count = range.getIntersection(groups).getNumberOfKeyGroups();
        part.meta.states.forEach(form -> groupsOfForm.merge(form, count, Integer::sum));
        descriptions.add(range.equals(part.groups)
            ? part.meta.description
            : narrow(part.meta.description, range, home, importedCuts));
      });
      backend = open(home, groups, descriptions, this::fetchAll);
    }
  }

  private static NativeBackend open(NativeBackend.Home home, KeyGroupRange range,
      List<byte[]> descriptions, NativeBackend.Fetcher fetcher) {
    return home.open(range.getStartKeyGroup(), range.getEndKeyGroup(), descriptions, fetcher);
  }

  private void addCheckpoint(IncrementalKeyedStateHandle handle) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Transfers.download(handle.getMetaDataStateHandle(), bytes, cancellation);
    stored.add(handle.getKeyGroupRange(), MetaStream.decode(bytes.toByteArray()));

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

  /** Makes a cut of the savepoint, so that its states are restored and not yet opened. */
  private void addCanonical(KeyedStateHandle handle, NativeBackend.Home home,
      StateBackend.KeyedStateBackendParameters<K> parameters, CloseableRegistry importedCuts)
      throws Exception {
    if (handle == null) {
      return;
    }
    try (NativeBackend scratch = open(home, handle.getKeyGroupRange(), List.of(), files -> { })) {
      scratch.stopCompaction(); // Nothing is overwritten, so it would only write all of it again.
      CanonicalReader<K> reader = new CanonicalReader<>(
          scratch, parameters.getNumberOfKeyGroups(), parameters.getKeySerializer());
      List<StateMeta> forms = reader.load(handle, userCode, cancellation);
      stored.add(handle.getKeyGroupRange(), new MetaStream(describe(scratch, importedCuts), 0,
          MetaStream.snapshotOf(reader.keySerializer()), forms));
    }
  }

  /** Makes a cut of some groups of another. It has the same files. */
  private byte[] narrow(byte[] description, KeyGroupRange range, NativeBackend.Home home,
      CloseableRegistry importedCuts) throws IOException {
    try (NativeBackend scratch = open(home, range, List.of(description), this::fetchAll)) {
      return describe(scratch, importedCuts);
    }
  }

  /** The cut's files can be fetched for as long as the registry is open. */
  private byte[] describe(NativeBackend scratch, CloseableRegistry importedCuts)
      throws IOException {
    Cut cut = scratch.snapshot();
    importedCuts.registerCloseable(cut);
    Cut.Contents contents = cut.await();
    localFiles.putAll(contents.files);
    return contents.description;
  }

  private void fetchAll(Map<String, Path> files) throws Exception {
    Transfers.forEach(files.keySet(), id -> fetch(id, files.get(id)));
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

  NativeBackend backend() {
    return backend;
  }

  /** The forms in which the restored subtasks had their states. */
  Set<StateMeta> forms() {
    return groupsOfForm.keySet();
  }

  /** Those that the files of every key group have. */
  Set<StateMeta> formsOfAllGroups() {
    return forms().stream()
        .filter(form -> groupsOfForm.get(form) == groups.getNumberOfKeyGroups())
        .collect(Collectors.toSet());
  }

  int nextGeneration() {
    return stored.nextGeneration();
  }

  KeyForms<K> keys() {
    return keys;
  }

  /** The files, by id, that the job manager keeps track of. */
  Map<String, StreamStateHandle> sharedFiles() {
    return sharedFiles;
  }
}
