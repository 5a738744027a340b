package weir.flink;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.StateObject;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.FileUtils;
import weir.jvm.Counts;
import weir.jvm.Counts.Count;
import weir.jvm.Cut;
import weir.jvm.NativeBackend;
import weir.jvm.ScratchFolder;

/** Where the files of a restore are, by their ids: in Flink's storage, on this disk, or both. */
final class SourceFiles implements Closeable {
  private static final int FEW_FILES = 16;
  private static final long FEW_BYTES = 4 << 20;

  private final NativeBackend.Home home;
  private final CloseableRegistry cancellation;
  private final Map<String, Path> local = new HashMap<>();
  private final Map<String, StreamStateHandle> stored = new HashMap<>();
  private final LongAdder linked = new LongAdder();
  private final LongAdder copied = new LongAdder();
  private final Set<String> written = new HashSet<>();
  private ScratchFolder scratch;

  SourceFiles(NativeBackend.Home home, CloseableRegistry cancellation) {
    this.home = home;
    this.cancellation = cancellation;
  }

  void add(IncrementalKeyedStateHandle handle) throws IOException {
    handle.getSharedStateHandles()
        .forEach(file -> stored.put(file.getLocalPath(), file.getHandle()));
    if (handle instanceof IncrementalLocalKeyedStateHandle) {
      Path folder =
          ((IncrementalLocalKeyedStateHandle) handle).getDirectoryStateHandle().getDirectory();
      for (Path file : Files.isDirectory(folder) ? FileUtils.listDirectory(folder) : new Path[0]) {
        local.put(file.getFileName().toString(), file);
      }
    } else {
      ((IncrementalRemoteKeyedStateHandle) handle).getPrivateState()
          .forEach(file -> stored.put(file.getLocalPath(), file.getHandle()));
    }
  }

  /** Links the cut's new files, so that it can be closed, and they count against no disk twice. */
  synchronized void add(Cut cut, Cut.Contents contents) throws IOException {
    for (String id : contents.files) {
      if (!stored.containsKey(id) && !local.containsKey(id)) {
        // A fetch would check the hash, as the restore will in any case.
        Path path = contents.paths.get(id);
        try (Cut.LocalFile file = path == null ? cut.fetch(id) : null) {
          Transfers.linkOrCopy(path == null ? file.path() : path, scratch().resolve(id));
        }
        local.put(id, scratch().resolve(id));
        written.add(id);
      }
    }
  }

  Map<String, StreamStateHandle> stored() {
    return stored;
  }

  boolean areAllStored() {
    return stored.keySet().containsAll(local.keySet());
  }

  boolean areQuickToFetch() throws IOException {
    List<StreamStateHandle> downloads = stored.entrySet().stream()
        .filter(file -> !local.containsKey(file.getKey()))
        .map(Map.Entry::getValue)
        .filter(handle -> handle.asBytesIfInMemory().isEmpty())
        .collect(Collectors.toList());
    if (downloads.size() <= FEW_FILES
        && downloads.stream().mapToLong(StateObject::getStateSize).sum() <= FEW_BYTES) {
      return true;
    }
    // Only a try tells, since mounts and owners matter too.
    Path probe = scratch().resolve("probe");
    for (StreamStateHandle handle : downloads) {
      if (!Transfers.link(handle, probe)) {
        return false;
      }
      Files.delete(probe);
    }
    return true;
  }

  void fetch(Map<String, Path> targets) throws Exception {
    Transfers.forEach(targets.keySet(), id -> fetch(id, targets.get(id)));
  }

  private void fetch(String id, Path target) throws IOException {
    boolean isLinked;
    if (local.containsKey(id)) {
      isLinked = Transfers.linkOrCopy(local.get(id), target);
    } else if (stored.containsKey(id)) {
      isLinked = Transfers.fetch(stored.get(id), target, cancellation);
    } else {
      throw new IOException("The checkpoint lacks the file " + id + ".");
    }
    if (!written.contains(id)) {
      (isLinked ? linked : copied).increment();
    }
  }

  /** How the files have come to the backend that was opened from them, for the log. */
  String report(NativeBackend backend) {
    Counts counts = backend.counts().orElse(Counts.ZERO);
    long files = counts.get(Count.DISK_FILES);
    long remote = Math.max(0, files - linked.sum() - copied.sum() - written.size());
    return files + " files of " + LogText.size(counts.get(Count.DISK_BYTES)) + ", " + linked
        + " linked, " + copied + " copied, " + written.size() + " written and " + remote
        + " remote";
  }

  /** An empty one, which goes when this is closed. */
  Path newFolder() throws IOException {
    return Files.createTempDirectory(scratch(), "source-");
  }

  private Path scratch() throws IOException {
    if (scratch == null) {
      scratch = home.newScratchFolder();
    }
    return scratch.path;
  }

  @Override
  public void close() {
    if (scratch != null) {
      scratch.close();
    }
  }
}
