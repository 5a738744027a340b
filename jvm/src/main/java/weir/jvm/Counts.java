package weir.jvm;

import java.nio.ByteBuffer;

/** A backend's metrics at one moment. */
public final class Counts {
  /** In the order of Counts() in jvm/native/backend_jni.cc. */
  public enum Count {
    WRITTEN, UNCHANGED, MEMORY_READS, DISK_READS, MEMORY_BYTES, DISK_BYTES, BYTES_WRITTEN, STALLS,
    OPERATIONS, OPERATIONS_OF_HOTTEST_KEY, BYTES_ACCEPTED, REMOTE_BYTES, REMOTE_FILES, REMOTE_READS,
    REMOTE_RETRIES, BYTES_FETCHED, EVICTIONS, DISK_WAIT_NANOS, STALL_NANOS, DISK_FILES
  }

  public static final Counts ZERO = new Counts(new byte[Count.values().length * Long.BYTES]);

  private final ByteBuffer numbers;

  Counts(byte[] numbers) {
    this.numbers = ByteBuffer.wrap(numbers);
  }

  public long get(Count count) {
    return numbers.getLong(count.ordinal() * Long.BYTES);
  }
}
