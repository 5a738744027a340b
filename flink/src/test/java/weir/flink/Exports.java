package weir.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;

/** Runs the weir tool, which scripts/test-flink builds and names in WEIR_TOOL. */
public final class Exports {
  private Exports() {}

  /** Returns what it prints, or throws that. */
  public static String tool(Object... arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Objects.requireNonNull(System.getenv("WEIR_TOOL"), "Use scripts/test-flink."));
    List.of(arguments).forEach(argument -> command.add(argument.toString()));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(printed);
    }
    return printed;
  }

  /** The handles of the savepoint that the tool makes of one operator's. */
  public static KeyedStateHandle[] canonical(
      Collection<KeyedStateHandle> handles, int keyGroups, Path parent) throws Exception {
    return rewritten("export", stored(handles, keyGroups, parent), "--format", "flink-canonical");
  }

  /** A new folder with a checkpoint of one operator. A subtask without state has a null. */
  static Path stored(Collection<KeyedStateHandle> handles, int keyGroups, Path parent)
      throws Exception {
    Path folder = Files.createTempDirectory(Files.createDirectories(parent), "export-");
    OperatorState operator = newOperator(Math.max(1, handles.size()), keyGroups);
    int index = 0;
    for (KeyedStateHandle handle : handles) {
      if (handle != null) {
        operator.putState(index,
            OperatorSubtaskState.builder().setManagedKeyedState(inlined(handle)).build());
      }
      index++;
    }
    try (OutputStream out = Files.newOutputStream(folder.resolve("_metadata"))) {
      Checkpoints.storeCheckpointMetadata(
          new CheckpointMetadata(1, List.of(operator), List.of()), out);
    }
    return folder;
  }

  /** The handles of the savepoint that a command makes of such a checkpoint. */
  static KeyedStateHandle[] rewritten(String command, Path checkpoint, Object... more)
      throws Exception {
    Path savepoint = Files.createTempDirectory(checkpoint.getParent(), "savepoint-");
    List<Object> arguments = new ArrayList<>(List.of(command, checkpoint, "--to", savepoint));
    arguments.addAll(List.of(more));
    tool(arguments.toArray());
    try (DataInputStream in =
        new DataInputStream(Files.newInputStream(savepoint.resolve("_metadata")))) {
      return Checkpoints
          .loadCheckpointMetadata(in, Exports.class.getClassLoader(), savepoint.toString())
          .getOperatorStates().iterator().next().getStates().stream()
          .flatMap(subtask -> subtask.getManagedKeyedState().stream())
          .toArray(KeyedStateHandle[]::new);
    }
  }

  /** Flink 2 takes a name and a uid first. */
  private static OperatorState newOperator(int parallelism, int keyGroups)
      throws ReflectiveOperationException {
    return Line.IS_FLINK_2
        ? OperatorState.class
            .getConstructor(String.class, String.class, OperatorID.class, int.class, int.class)
            .newInstance(null, null, new OperatorID(), parallelism, keyGroups)
        : OperatorState.class.getConstructor(OperatorID.class, int.class, int.class)
            .newInstance(new OperatorID(), parallelism, keyGroups);
  }

  /** So that it does not matter where the test keeps its files. */
  private static KeyedStateHandle inlined(KeyedStateHandle stored) {
    if (stored instanceof ChangelogStateBackendHandle) {
      ChangelogStateBackendHandle log = (ChangelogStateBackendHandle) stored;
      return ChangelogStateBackendHandle.ChangelogStateBackendHandleImpl.restore(
          log.getMaterializedStateHandles().stream().map(Exports::inlined)
              .collect(Collectors.toList()),
          log.getNonMaterializedStateHandles(), log.getKeyGroupRange(), log.getCheckpointId(),
          log.getMaterializationID(), 0, log.getStateHandleId());
    }
    if (stored instanceof KeyGroupsSavepointStateHandle) {
      KeyGroupsSavepointStateHandle canonical = (KeyGroupsSavepointStateHandle) stored;
      return new KeyGroupsSavepointStateHandle(
          canonical.getGroupRangeOffsets(), inlined(canonical.getDelegateStateHandle()));
    }
    IncrementalRemoteKeyedStateHandle handle = (IncrementalRemoteKeyedStateHandle) stored;
    return new IncrementalRemoteKeyedStateHandle(handle.getBackendIdentifier(),
        handle.getKeyGroupRange(), handle.getCheckpointId(), inlined(handle.getSharedState()),
        inlined(handle.getPrivateState()), inlined(handle.getMetaDataStateHandle()));
  }

  private static List<HandleAndLocalPath> inlined(List<HandleAndLocalPath> files) {
    return files.stream()
        .map(file -> HandleAndLocalPath.of(inlined(file.getHandle()), file.getLocalPath()))
        .collect(Collectors.toList());
  }

  private static StreamStateHandle inlined(StreamStateHandle file) {
    try (InputStream in = file.openInputStream()) {
      return new ByteStreamStateHandle(UUID.randomUUID().toString(), in.readAllBytes());
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
