package weir.flink;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshotReadersWriters;

/** A form of a state: its name, kind and serializer snapshots, as Flink's savepoints have them. */
final class StateMeta {
  /** In place of a serializer's length. Format 1 of the meta stream has none. */
  static final int UNKNOWN_LENGTH = Integer.MIN_VALUE;

  final String name;
  final byte[] bytes;
  /** What getLength() says of a namespace. Without it, only Java could lay out a canonical key. */
  final int namespaceLength;
  private final int hash;

  StateMeta(byte[] bytes) throws IOException {
    this(bytes, UNKNOWN_LENGTH);
  }

  StateMeta(byte[] bytes, int namespaceLength) throws IOException {
    this.bytes = bytes;
    this.namespaceLength = namespaceLength;
    name = new DataInputDeserializer(bytes).readUTF();
    hash = Arrays.hashCode(bytes);
  }

  static StateMeta of(StateMetaInfoSnapshot snapshot) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    StateMetaInfoSnapshotReadersWriters.getWriter().writeStateMetaInfoSnapshot(snapshot, out);
    TypeSerializer<?> ofNamespace = snapshot.getTypeSerializer(
        StateMetaInfoSnapshot.CommonSerializerKeys.NAMESPACE_SERIALIZER.toString());
    return new StateMeta(
        out.getCopyOfBuffer(), ofNamespace == null ? UNKNOWN_LENGTH : ofNamespace.getLength());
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
