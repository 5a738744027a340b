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
    /** In which it is stored. */
    final StateMeta form;
    final int group;
    final long time;
    final byte[] key;
    final byte[] namespace;
    final byte[] mapKey;
    final byte[] value;

    private Entry(int state, StateMeta form, int group, long time, byte[] key, byte[] namespace,
        byte[] mapKey, byte[] value) {
      this.state = state;
      this.form = form;
      this.group = group;
      this.time = time;
      this.key = key;
      this.namespace = namespace;
      this.mapKey = mapKey;
      this.value = value;
    }

    Entry with(byte[] newKey, byte[] newNamespace, byte[] newMapKey, byte[] newValue) {
      return new Entry(state, form, group, time, newKey, newNamespace, newMapKey, newValue);
    }

    boolean hasBytesOf(Entry other) {
      return hasScopeOf(other) && Arrays.equals(mapKey, other.mapKey)
          && Arrays.equals(value, other.value);
    }

    boolean hasScopeOf(Entry other) {
      return other != null && state == other.state && group == other.group
          && Arrays.equals(key, other.key) && Arrays.equals(namespace, other.namespace);
    }
  }

  private final DataInputDeserializer batch = new DataInputDeserializer();
  private StateMeta form;

  Scan(long address) {
    super(address);
  }

  /** Returns null at the end. */
  synchronized Entry next() throws IOException {
    if (batch.available() == 0) {
      batch.setBuffer(Native.nextBatch(address()));
    }
    if (batch.available() == 0) {
      return null;
    }
    byte[] newForm = Pieces.read(batch); // Empty if it is that of the entry before.
    if (newForm.length > 0) {
      form = new StateMeta(newForm);
    }
    return new Entry(batch.readInt(), form, batch.readInt(), batch.readLong(), Pieces.read(batch),
        Pieces.read(batch), Pieces.read(batch), Pieces.read(batch));
  }

  @Override
  void free(long scan) {
    Native.freeScan(scan);
  }
}
