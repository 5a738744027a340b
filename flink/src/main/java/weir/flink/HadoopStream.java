package weir.flink;

import org.apache.flink.core.fs.FSDataInputStream;

/** What Flink's stream wraps. Its classes belong to a plugin, and are known only by reflection. */
final class HadoopStream {
  private final Object stream;

  private HadoopStream(Object stream) {
    this.stream = stream;
  }

  /** Null unless it can give up its connection and stay open, as S3A's can and Presto's cannot. */
  static HadoopStream within(FSDataInputStream wrapper) {
    try {
      Object stream = wrapper.getClass().getMethod("getHadoopInputStream").invoke(wrapper);
      Object isCapable =
          stream.getClass().getMethod("hasCapability", String.class).invoke(stream, "in:unbuffer");
      return Boolean.TRUE.equals(isCapable) ? new HadoopStream(stream) : null;
    } catch (ReflectiveOperationException | RuntimeException e) {
      return null;
    }
  }

  /** False if it has no such setting. */
  boolean stopReadingAhead() {
    try {
      stream.getClass().getMethod("setReadahead", Long.class).invoke(stream, 0L);
      return true;
    } catch (ReflectiveOperationException | RuntimeException e) {
      return false;
    }
  }

  /** False if that fails. */
  boolean disconnect() {
    try {
      stream.getClass().getMethod("unbuffer").invoke(stream);
      return true;
    } catch (ReflectiveOperationException | RuntimeException e) {
      return false;
    }
  }
}
