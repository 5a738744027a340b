package weir.flink;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** All that a subtask stores besides its files. docs/flink.md has the format. */
final class MetaStream {
  private static final int MAGIC = 0x57454952; // "WEIR"
  private static final int FIRST_FORMAT = 1;
  private static final int FORMAT = 2;

  final byte[] description;
  /** Higher than in any stream that the subtask was restored from. */
  final int generation;
  final byte[] keySerializer;
  /** What its getLength() says, or {@link StateMeta#UNKNOWN_LENGTH}. */
  final int keyLength;
  final List<StateMeta> states;

  MetaStream(byte[] description, int generation, byte[] keySerializer, int keyLength,
      List<StateMeta> states) {
    this.description = description;
    this.generation = generation;
    this.keySerializer = keySerializer;
    this.keyLength = keyLength;
    this.states = states;
  }

  static byte[] snapshotOf(TypeSerializer<?> serializer) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(128);
    TypeSerializerSnapshotSerializationUtil.writeSerializerSnapshot(
        out, serializer.snapshotConfiguration());
    return out.getCopyOfBuffer();
  }

  byte[] encode() throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(description.length + 1024);
    out.writeInt(MAGIC);
    out.writeInt(FORMAT);
    Pieces.write(description, out);
    out.writeInt(generation);
    Pieces.write(keySerializer, out);
    out.writeInt(keyLength);
    out.writeInt(states.size());
    for (StateMeta state : states) {
      Pieces.write(state.bytes, out);
      out.writeInt(state.namespaceLength);
    }
    out.writeInt(checksum(out.getSharedBuffer(), out.length()));
    return out.getCopyOfBuffer();
  }

  /** Other backends have handles of the same class. */
  static boolean isWeirs(byte[] bytes) {
    return bytes.length >= 3 * Integer.BYTES && ByteBuffer.wrap(bytes).getInt() == MAGIC;
  }

  static MetaStream decode(byte[] bytes) throws IOException {
    DataInputDeserializer in = new DataInputDeserializer(bytes);
    in.skipBytesToRead(Integer.BYTES);
    int format = in.readInt();
    if (format < FIRST_FORMAT || format > FORMAT) {
      throw new IOException("The checkpoint has format " + format + ", but this version of Weir "
          + "reads formats " + FIRST_FORMAT + " to " + FORMAT + ".");
    }
    int end = bytes.length - Integer.BYTES;
    if (ByteBuffer.wrap(bytes).getInt(end) != checksum(bytes, end)) {
      throw new IOException("The checkpoint's meta stream is damaged: its checksum differs.");
    }
    MetaStream meta = new MetaStream(
        Pieces.read(in), in.readInt(), Pieces.read(in), readLength(in, format), new ArrayList<>());
    for (int count = in.readInt(); count > 0; count--) {
      meta.states.add(new StateMeta(Pieces.read(in), readLength(in, format)));
    }
    return meta;
  }

  private static int readLength(DataInputDeserializer in, int format) throws IOException {
    return format == FIRST_FORMAT ? StateMeta.UNKNOWN_LENGTH : in.readInt();
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
