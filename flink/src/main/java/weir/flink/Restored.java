package weir.flink;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.SupplierWithException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.jvm.NativeBackend;

/** A backend opened from the handles that Flink gives a subtask, and what else they held. */
final class Restored<K> {
  private static final Logger LOG = LoggerFactory.getLogger(Restored.class);

  private final StateBackend.KeyedStateBackendParameters<K> parameters;
  private final ClassLoader userCode;
  private final CloseableRegistry cancellation;
  private final KeyGroupRange groups;
  private final Parts stored = new Parts();
  private final List<byte[]> descriptions = new ArrayList<>();
  private final Set<String> origins = new TreeSet<>();
  private final Map<StateMeta, Integer> groupsOfForm = new LinkedHashMap<>();
  private final Map<String, StreamStateHandle> sharedFiles = new HashMap<>();
  private final RangeReader reader;
  private final SourceFiles files;
  private final Cuts cuts;
  private final NativeBackend backend;
  private final KeyForms<K> keys;

  Restored(StateBackend.KeyedStateBackendParameters<K> parameters, NativeBackend.Home home,
      Settings settings, RangeReader reader) throws Exception {
    long start = System.nanoTime();
    this.parameters = parameters;
    this.reader = reader;
    userCode = parameters.getEnv().getUserCodeClassLoader().asClassLoader();
    cancellation = parameters.getCancelStreamRegistry();
    keys = new KeyForms<>(parameters.getKeySerializer(), userCode);
    groups = parameters.getKeyGroupRange();
    files = new SourceFiles(home, cancellation);
    cuts = new Cuts(home, files, reader, cancellation);

    try (files) {
      for (KeyedStateHandle handle : parameters.getStateHandles()) {
        if (handle != null) {
          add(handle);
        }
      }
      stored.restoreNewest(groups);
      Optional<Boolean> downloadsFirst = settings.downloadsFirst();
      backend = cuts.open(groups, descriptions,
          downloadsFirst.isPresent() ? downloadsFirst.get() : files.areQuickToFetch());
    }
    log(home.directory, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
  }

  private void add(KeyedStateHandle handle) throws Exception {
    if (handle instanceof IncrementalKeyedStateHandle) {
      IncrementalKeyedStateHandle incremental = (IncrementalKeyedStateHandle) handle;
      ByteArrayOutputStream meta = new ByteArrayOutputStream();
      Transfers.download(incremental.getMetaDataStateHandle(), meta, cancellation);
      if (MetaStream.isWeirs(meta.toByteArray())) {
        addOwn(incremental, MetaStream.decode(meta.toByteArray()));
      } else {
        addForeign(handle, () -> openDatabase(incremental, meta.toByteArray()));
      }
    } else if (handle instanceof KeyGroupsStateHandle) {
      addForeign(handle, () -> new GroupStream((KeyGroupsStateHandle) handle,
          parameters.getNumberOfKeyGroups(), userCode, cancellation));
    } else {
      throw new IOException("Weir cannot read keyed state in a " + handle.getClass().getName()
          + ". To move a job from that state backend, take a canonical savepoint.");
    }
  }

  private void addOwn(IncrementalKeyedStateHandle handle, MetaStream meta) throws IOException {
    origins.add("its own snapshot");
    handle.getSharedStateHandles()
        .forEach(file -> sharedFiles.put(file.getLocalPath(), file.getHandle()));
    files.add(handle);
    KeyGroupRange all = handle.getKeyGroupRange();
    stored.add(all, meta.generation, range -> take(range, meta,
        range.equals(all) ? meta.description : cuts.narrow(meta.description, range)));
  }

  private void addForeign(KeyedStateHandle handle,
      SupplierWithException<ForeignState, Exception> opener) throws IOException {
    stored.add(handle.getKeyGroupRange(), 0, range -> {
      KeyGroupRange wanted = range.getIntersection(groups);
      if (wanted.getNumberOfKeyGroups() == 0) {
        return;
      }
      try (ForeignState source = opener.get()) {
        origins.add(source.origin());
        Import work = new Import(source, keys.suitedTo(source.header().keySerializer),
            parameters.getNumberOfKeyGroups(), userCode, cancellation);
        for (Import.Piece piece : work.run(wanted, handle.getStateSize(), cuts)) {
          take(piece.groups, piece.meta, piece.meta.description);
        }
      } catch (Exception e) {
        if (ExceptionUtils.findThrowableWithMessage(e, "leaves no room").isEmpty()) {
          throw e;
        }
        throw new IOException("Cannot move another backend's state in. Until the first checkpoint, "
            + "all of it must fit in " + WeirOptions.LOCAL_DISK.key() + ".", e);
      }
    });
  }

  private ForeignState openDatabase(IncrementalKeyedStateHandle handle, byte[] meta)
      throws Exception {
    StreamHeader header = new StreamHeader(new ByteArrayInputStream(meta), userCode);
    if (!(handle instanceof IncrementalRemoteKeyedStateHandle)) {
      throw new IOException("Weir does not read the task-local state of another backend.");
    }
    try {
      return new ForeignDatabase((IncrementalRemoteKeyedStateHandle) handle, header,
          parameters.getNumberOfKeyGroups(), files.newFolder(),
          parameters.getEnv().getTaskManagerInfo().getTmpWorkingDirectory().toPath(), cancellation);
    } catch (NoClassDefFoundError e) {
      throw new IOException("To read a checkpoint of RocksDB or ForSt, Weir needs "
          + "flink-statebackend-rocksdb on the class path, as Flink's distribution has it.", e);
    }
  }

  private void take(KeyGroupRange range, MetaStream meta, byte[] description)
      throws IOException, StateMigrationException {
    keys.add(range, meta.keySerializer);
    int count = range.getIntersection(groups).getNumberOfKeyGroups();
    meta.states.forEach(form -> groupsOfForm.merge(form, count, Integer::sum));
    descriptions.add(description);
  }

  private void log(Path directory, long millis) {
    String subtask = LogText.subtask(parameters);
    if (origins.isEmpty()) {
      LOG.info("Weir starts {} empty, with key groups {} in {}.",
          subtask, groups.prettyPrintInterval(), directory);
    } else {
      String checkpoint = parameters.getEnv().getTaskStateManager().getRestoreCheckpointId()
          .map(id -> " (checkpoint " + id + ")").orElse("");
      LOG.info("Weir restored {} from {}{} in {} ms, with key groups {} in {}: {}.", subtask,
          String.join(" and ", origins), checkpoint, millis, groups.prettyPrintInterval(),
          directory, files.report(backend));
    }
  }

  NativeBackend backend() {
    return backend;
  }

  RangeReader reader() {
    return reader;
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
