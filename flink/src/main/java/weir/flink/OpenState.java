package weir.flink;

import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;

/** A state or queue whose entries all have one layout, and which the backend has a number for. */
final class OpenState {
  final int id;
  final Layout layout;
  final StateSnapshotTransformFactory<?> transforms;
  /** Null unless it is a changelog that uses the state. */
  final Replay replay;

  OpenState(int id, Layout layout, StateSnapshotTransformFactory<?> transforms) {
    this(id, layout, transforms, null);
  }

  private OpenState(
      int id, Layout layout, StateSnapshotTransformFactory<?> transforms, Replay replay) {
    this.id = id;
    this.layout = layout;
    this.transforms = transforms;
    this.replay = replay;
  }

  OpenState usedBy(Replay user) {
    return new OpenState(id, layout, transforms, user);
  }
}
