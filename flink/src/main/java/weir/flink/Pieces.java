package weir.flink;

import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** A piece is an int length and that many bytes. */
final class Pieces {
  private Pieces() {}

  static byte[] read(DataInputDeserializer in) throws IOException {
    int length = in.readInt();
    if (length < 0 || length > in.available()) {
      throw new EOFException("Expected " + length + " bytes, but " + in.available() + " are left.");
    }
    byte[] piece = new byte[length];
    in.readFully(piece);
    return piece;
  }

  static <T> T read(DataInputDeserializer in, TypeSerializer<T> serializer) throws IOException {
    int length = in.readInt();
    int end = in.getPosition() + length;
    T value = serializer.deserialize(in);
    in.skipBytesToRead(end - in.getPosition());
    return value;
  }

  static <T> List<T> readAll(DataInputDeserializer in, TypeSerializer<T> serializer)
      throws IOException {
    List<T> values = new ArrayList<>();
    while (in.available() > 0) {
      values.add(read(in, serializer));
    }
    return values;
  }

  static void write(byte[] piece, DataOutputSerializer out) throws IOException {
    out.writeInt(piece.length);
    out.write(piece);
  }

  static <T> void write(T value, TypeSerializer<T> serializer, DataOutputSerializer out)
      throws IOException {
    int start = out.length();
    out.writeInt(0);
    serializer.serialize(value, out);
    out.writeIntUnsafe(out.length() - start - Integer.BYTES, start);
  }
}
