package weir.flink;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.UncompressedStreamCompressionDecorator;
import org.apache.flink.util.StateMigrationException;

/**
 * The serializers that all of Flink's backends store ahead of their keyed state. They are kept as
 * the stored bytes: written anew, a serializer's snapshot would get its class's current version,
 * which may stand for a newer format.
 */
final class StreamHeader {
  final boolean isCompressed;
  final byte[] keySerializer;
  /** Entries name their state by its place here. */
  final List<StateMeta> states = new ArrayList<>();

  StreamHeader(InputStream stream, ClassLoader userCode)
      throws IOException, StateMigrationException {
    Recorder in = new Recorder(stream);
    if (in.readInt() != KeyedBackendSerializationProxy.VERSION) {
      throw new IOException("The keyed state is damaged, or was written by a backend other than "
          + "Weir, RocksDB, ForSt and the heap's, or before Flink 1.8. To move a job from there, "
          + "take a canonical savepoint.");
    }
    isCompressed = in.readBoolean();
    keySerializer = in.bytesOf(
        () -> TypeSerializerSnapshotSerializationUtil.readSerializerSnapshot(in, userCode));
    for (int count = in.readShort(); count > 0; count--) {
      states.add(ForStForms.asStateV1(
          new StateMeta(in.bytesOf(() -> StateMeta.read(in, userCode))), userCode));
    }
  }

  StreamCompressionDecorator compression() {
    return isCompressed
        ? SnappyStreamCompressionDecorator.INSTANCE
        : UncompressedStreamCompressionDecorator.INSTANCE;
  }
}
