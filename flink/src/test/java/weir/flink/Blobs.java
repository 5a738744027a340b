package weir.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/** Megabytes of values that do not compress, and the model that they are checked against. */
final class Blobs {
  static final int PER_MEGABYTE = 2048;
  private static final ValueStateDescriptor<byte[]> STATE =
      new ValueStateDescriptor<>("blob", byte[].class);

  /** Zero for a key without a value. */
  private final int[] versions;

  Blobs(int megabytes) {
    this(new int[megabytes * PER_MEGABYTE]);
  }

  private Blobs(int[] versions) {
    this.versions = versions;
  }

  Blobs copy() {
    return new Blobs(versions.clone());
  }

  int size() {
    return versions.length;
  }

  static int groupOf(int key) {
    return KeyGroupRangeAssignment.assignToKeyGroup("key" + key, Subtask.GROUPS);
  }

  private byte[] valueOf(int key) {
    if (versions[key] == 0) {
      return null;
    }
    byte[] value = new byte[(1 << 20) / PER_MEGABYTE];
    new SplittableRandom((long) versions[key] << 32 | key).nextBytes(value);
    return value;
  }

  /** Gives new values to those of the keys that the subtask owns. */
  void write(Subtask subtask, IntStream keys) throws Exception {
    for (int key : keys.filter(any -> subtask.owns("key" + any)).toArray()) {
      versions[key]++;
      subtask.state("key" + key, STATE).update(valueOf(key));
    }
  }

  void writeAll(Subtask subtask) throws Exception {
    write(subtask, IntStream.range(0, size()));
  }

  void check(Subtask subtask, IntStream keys) throws Exception {
    for (int key : keys.filter(any -> subtask.owns("key" + any)).toArray()) {
      assertThat(Arrays.equals(subtask.state("key" + key, STATE).value(), valueOf(key)))
          .as("key %s has version %s", key, versions[key]).isTrue();
    }
  }

  void checkAll(Subtask subtask) throws Exception {
    check(subtask, IntStream.range(0, size()));
  }
}
