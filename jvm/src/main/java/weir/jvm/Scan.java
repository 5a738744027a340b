package weir.jvm;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The entries of some states at one moment, by key group and then by state. */
public final class Scan extends NativeObject {
  /** A value, a list element, a map entry or a timer. */
  public static final class Entry {
    /** Its place in the list of states that were asked for. */
    public final int state;
    /** With which it was stored. Long runs of entries share the array. */
    public final byte[] hostData;
    public final int group;
    public final long time;
    public final byte[] key;
    public final byte[] namespace;
    public final byte[] mapKey;
    public final byte[] value;

    private Entry(int state, byte[] hostData, int group, long time, byte[] key, byte[] namespace,
        byte[] mapKey, byte[] value) {
      this.state = state;
      this.hostData = hostData;
      this.group = group;
      this.time = time;
      this.key = key;
      this.namespace = namespace;
      this.mapKey = mapKey;
      this.value = value;
    }

    public Entry with(byte[] newKey, byte[] newNamespace, byte[] newMapKey, byte[] newValue) {
      return new Entry(state, hostData, group, time, newKey, newNamespace, newMapKey, newValue);
    }

    public boolean hasBytesOf(Entry other) {
      return hasScopeOf(other) && Arrays.equals(mapKey, other.mapKey)
          && Arrays.equals(value, other.value);
    }

    public boolean hasScopeOf(Entry other) {
      return other != null && state == other.state && group == other.group
          && Arrays.equals(key, other.key) && Arrays.equals(namespace, other.namespace);
    }
  }

  private ByteBuffer batch = ByteBuffer.allocate(0);
  private byte[] hostData;

  Scan(NativeLibrary library, long address) {
    super(library, address);
  }

  /** Returns null at the end. */
  public synchronized Entry next() {
    if (!batch.hasRemaining()) {
      batch = ByteBuffer.wrap(library.nextBatch(address()));
    }
    if (!batch.hasRemaining()) {
      return null;
    }
    boolean hasNewHostData = batch.getInt() != 0;
    if (hasNewHostData) {
      hostData = Wire.piece(batch);
    }
    return new Entry(batch.getInt(), hostData, batch.getInt(), batch.getLong(), Wire.piece(batch),
        Wire.piece(batch), Wire.piece(batch), Wire.piece(batch));
  }

  @Override
  protected void free(long scan) {
    library.freeScan(scan);
  }
}
