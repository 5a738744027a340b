package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;

/** Bytes from and for native code. A piece is an int length and that many bytes. */
final class Wire {
  private Wire() {}

  static byte[] piece(ByteBuffer in) {
    byte[] piece = new byte[in.getInt()];
    in.get(piece);
    return piece;
  }

  static String text(ByteBuffer in) {
    return new String(piece(in), UTF_8);
  }

  static byte[][] texts(List<String> texts) {
    return texts.stream().map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
  }
}
