package weir.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.util.FlinkRuntimeException;

/** A failure inside Weir, such as a full disk or a damaged file. */
public final class WeirException extends FlinkRuntimeException {
  private static final long serialVersionUID = 1L;

  /** Native code calls this. */
  WeirException(byte[] message) {
    super(new String(message, UTF_8));
  }
}
