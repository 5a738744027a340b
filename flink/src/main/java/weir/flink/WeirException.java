package weir.flink;

import org.apache.flink.util.FlinkRuntimeException;

/** A failure inside Weir, such as a full disk or a damaged file. */
public final class WeirException extends FlinkRuntimeException {
  private static final long serialVersionUID = 1L;

  WeirException(String message) {
    super(message);
  }
}
