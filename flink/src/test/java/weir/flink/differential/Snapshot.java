package weir.flink.differential;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.concurrent.FutureUtils;

/** A checkpoint or savepoint of all instances of a job, from its barrier on. */
final class Snapshot {
  final long id;
  final boolean canonical;
  private final Map<KeyGroupRange, RunnableFuture<SnapshotResult<KeyedStateHandle>>> uploads =
      new LinkedHashMap<>();
  private final Map<KeyGroupRange, KeyedStateHandle> localCopies = new HashMap<>();
  /** Null until it is uploaded. */
  private OperatorSubtaskState state;

  /** Runs only the synchronous part, so that the state can change before the upload. */
  Snapshot(long id, SnapshotType type, List<Instance> instances, CheckpointStreamFactory storage)
      throws Exception {
    this.id = id;
    CheckpointOptions options =
        new CheckpointOptions(type, CheckpointStorageLocationReference.getDefault());
    canonical = type.isSavepoint()
        && ((SavepointType) type).getFormatType() == SavepointFormatType.CANONICAL;
    for (Instance instance : instances) {
      uploads.put(instance.groups(), canonical
          ? StreamOperatorStateHandler
              .prepareCanonicalSavepoint(instance.backend, new CloseableRegistry())
              .snapshot(id, 0, storage, options)
          : instance.backend.snapshot(id, 0, storage, options));
    }
  }

  /** A canonical savepoint that is stored already. */
  Snapshot(long id, List<KeyedStateHandle> handles) {
    this.id = id;
    canonical = true;
    state = stateOf(handles);
  }

  private static OperatorSubtaskState stateOf(List<KeyedStateHandle> handles) {
    return OperatorSubtaskState.builder()
        .setManagedKeyedState(new StateObjectCollection<>(handles))
        .build();
  }

  /** Does nothing the second time. The job manager registers copies, as it gets them by RPC. */
  void upload(SharedStateRegistry registry) throws Exception {
    if (state != null) {
      return;
    }
    List<KeyedStateHandle> handles = new ArrayList<>();
    for (KeyGroupRange groups : uploads.keySet()) {
      SnapshotResult<KeyedStateHandle> result = FutureUtils.runIfNotDoneAndGet(uploads.get(groups));
      if (result.getJobManagerOwnedSnapshot() != null) {
        handles.add(copy(result.getJobManagerOwnedSnapshot()));
        localCopies.put(groups, result.getTaskLocalSnapshot());
      }
    }
    state = stateOf(handles);
    register(registry);
  }

  void register(SharedStateRegistry registry) {
    state.registerSharedStates(registry, id);
  }

  List<KeyedStateHandle> handlesFor(KeyGroupRange groups, boolean preferLocal) throws Exception {
    if (preferLocal && localCopies.get(groups) != null) {
      return List.of(localCopies.get(groups));
    }
    List<KeyedStateHandle> handles = new ArrayList<>();
    for (KeyedStateHandle handle : state.getManagedKeyedState()) {
      KeyedStateHandle part = handle.getIntersection(groups);
      if (part != null) {
        handles.add(copy(part));
      }
    }
    return handles;
  }

  /** Leaves the shared files to the registry. */
  void discard() throws Exception {
    if (state != null) {
      state.discardState();
      return;
    }
    for (RunnableFuture<SnapshotResult<KeyedStateHandle>> upload : uploads.values()) {
      StateUtil.discardStateFuture(upload);
    }
  }

  private static KeyedStateHandle copy(KeyedStateHandle handle) throws Exception {
    return InstantiationUtil.clone(handle, Snapshot.class.getClassLoader());
  }
}
