package weir.flink;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputDeserializer;

/** The entries of some states in a cut, by key group and then by state. */
final class Scan extends NativeObject {
  /** A value, a list element, a map entry or a timer. */
  static final class Entry {
    /** Its place in the list of states that were asked for. */
    final int state;
    final int group;
    final long time;
    final byte[] key;
    final byte[] namespace;
    final byte[] mapKey;
    final byte[] value;

    private Entry(DataInputDeserializer in) throws IOException {
      state = in.readInt();
      group = in.readInt();
      time = in.readLong();
      key = Pieces.read(in);
      namespace = Pieces.read(in);
      mapKey = Pieces.read(in);
      value = Pieces.read(in);
    }

    boolean hasScopeOf(Entry other) {
      return other != null && state == other.state && group == other.group
          && Arrays.equals(key, other.key) && Arrays.equals(namespace, other.namespace);
    }
  }

  private final DataInputDeserializer batch = new DataInputDeserializer();

  Scan(long address) {
    super(address);
  }

  /** Returns null at the end. */
  synchronized Entry next() throws IOException {
    if (batch.available() == 0) {
      batch.setBuffer(Native.nextBatch(address()));
    }
    return batch.available() == 0 ? null : new Entry(batch);
  }

  @Override
  void free(long scan) {
    Native.freeScan(scan);
  }
}
