package weir.flink;

import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;

/** A state or queue whose entries all have one layout, and which the store has a number for. */
final class OpenState {
  final int id;
  final Layout layout;
  /** What Flink is told. A changelog reads its own entries with these serializers. */
  final Layout shown;
  final StateSnapshotTransformFactory<?> transforms;

  OpenState(int id, Layout layout, Layout shown, StateSnapshotTransformFactory<?> transforms) {
    this.id = id;
    this.layout = layout;
    this.shown = shown;
    this.transforms = transforms;
  }
}
