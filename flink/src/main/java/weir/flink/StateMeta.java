package weir.flink;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshotReadersWriters;

/** A form of a state: its name, kind and serializer snapshots, as Flink's savepoints have them. */
final class StateMeta {
  final String name;
  final byte[] bytes;
  private final int hash;

  StateMeta(byte[] bytes) throws IOException {
    this.bytes = bytes;
    name = new DataInputDeserializer(bytes).readUTF();
    hash = Arrays.hashCode(bytes);
  }

  static StateMeta of(StateMetaInfoSnapshot snapshot) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    StateMetaInfoSnapshotReadersWriters.getWriter().writeStateMetaInfoSnapshot(snapshot, out);
    return new StateMeta(out.getCopyOfBuffer());
  }

  /** Each call yields a new object, because Flink's checks of compatibility change it. */
  StateMetaInfoSnapshot read(ClassLoader userCode) throws IOException {
    return read(new DataInputDeserializer(bytes), userCode);
  }

  static StateMetaInfoSnapshot read(DataInputView in, ClassLoader userCode) throws IOException {
    return StateMetaInfoSnapshotReadersWriters
        .getReader(StateMetaInfoSnapshotReadersWriters.CURRENT_STATE_META_INFO_SNAPSHOT_VERSION)
        .readStateMetaInfoSnapshot(in, userCode);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof StateMeta && Arrays.equals(bytes, ((StateMeta) other).bytes);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
