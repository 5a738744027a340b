package weir.flink.jobs;

import org.apache.flink.api.java.tuple.Tuple4;

/** Something that happened to a key. Its time, in milliseconds, is its place in the stream. */
@SuppressWarnings("unchecked") // Any subclass of a tuple draws this warning.
public final class Event extends Tuple4<Long, Long, Long, byte[]> {
  private static final long serialVersionUID = 1L;

  /** For Flink's serializer. */
  public Event() {}

  Event(long key, long time, long amount, byte[] payload) {
    super(key, time, amount, payload);
  }

  long key() {
    return f0;
  }

  long time() {
    return f1;
  }

  long amount() {
    return f2;
  }

  byte[] payload() {
    return f3;
  }
}
