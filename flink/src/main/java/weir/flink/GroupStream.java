package weir.flink;

import static org.apache.flink.runtime.state.FullSnapshotUtil.END_OF_KEY_GROUP_MARK;
import static org.apache.flink.runtime.state.FullSnapshotUtil.clearMetaDataFollowsFlag;
import static org.apache.flink.runtime.state.FullSnapshotUtil.hasMetaDataFollowsFlag;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.SavepointKeyedStateHandle;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * Keyed state in one stream, group after group. Canonical savepoints and RocksDB's full checkpoints
 * have entries as keys and values. The heap backend's checkpoints have {@link HeapGroups}.
 */
final class GroupStream implements ForeignState {
  private static final int BUFFER_BYTES = 64 << 10;

  private final KeyGroupsStateHandle handle;
  private final CloseableRegistry cancellation;
  private StreamHeader header;
  private boolean isOfHeap;

  GroupStream(KeyGroupsStateHandle handle, int keyGroups, ClassLoader userCode,
      CloseableRegistry cancellation) throws Exception {
    this.handle = handle;
    this.cancellation = cancellation;
    withFile(file -> {
      header = new StreamHeader(new BufferedInputStream(file), userCode);
      isOfHeap = !(handle instanceof SavepointKeyedStateHandle) && isOfHeap(file, keyGroups);
    });
  }

  private void withFile(ThrowingConsumer<FSDataInputStream, Exception> reader) throws Exception {
    try (FSDataInputStream file = handle.openInputStream()) {
      cancellation.registerCloseable(file);
      try {
        reader.accept(file);
      } finally {
        cancellation.unregisterCloseable(file);
      }
    }
  }

  /**
   * Nothing names the writer. The heap backend starts each group with its number. Keys and values
   * may start with the same bytes, as in group 0, but then the whole group reads as such.
   */
  private boolean isOfHeap(FSDataInputStream file, int keyGroups) throws IOException {
    int group = handle.getKeyGroupRange().getEndKeyGroup();
    long offset = handle.getOffsetForKeyGroup(group);
    if (offset == 0) {
      return false;
    }
    file.seek(offset);
    if (new DataInputStream(file).readInt() != group) {
      return false;
    }
    file.seek(offset);
    DataInputStream in = new DataInputStream(new BufferedInputStream(file));
    return header.isCompressed || !hasEntries(in, CanonicalState.prefixOf(group, keyGroups));
  }

  /** It keeps no entry, since on the heap backend's bytes any length may come out. */
  private boolean hasEntries(DataInputStream in, byte[] prefix) throws IOException {
    byte[] start = new byte[prefix.length];
    try {
      for (int state = in.readUnsignedShort(); state != END_OF_KEY_GROUP_MARK;) {
        int keyBytes = in.readInt();
        in.readFully(start);
        boolean isLastOfState = hasMetaDataFollowsFlag(start);
        clearMetaDataFollowsFlag(start);
        if (state >= header.states.size() || !Arrays.equals(start, prefix)
            || !skips(in, (long) keyBytes - start.length) || !skips(in, in.readInt())) {
          return false;
        }
        state = isLastOfState ? in.readUnsignedShort() : state;
      }
      return true;
    } catch (EOFException e) {
      return false;
    }
  }

  private boolean skips(DataInputStream in, long count) throws IOException {
    return count >= 0 && count <= handle.getStateSize() && in.skipBytes((int) count) == count;
  }

  @Override
  public String origin() {
    if (handle instanceof SavepointKeyedStateHandle) {
      return "a canonical savepoint";
    }
    return isOfHeap ? "the heap backend's snapshot" : "RocksDB's full checkpoint";
  }

  @Override
  public StreamHeader header() {
    return header;
  }

  @Override
  public void load(KeyGroupRange groups, EntryLoader loader) throws Exception {
    withFile(file -> {
      GroupSeeker seeker = new GroupSeeker(file);
      for (int group : groups) {
        long offset = handle.getOffsetForKeyGroup(group);
        if (offset != 0) {
          seeker.moveTo(offset);
          loadGroup(seeker, group, loader);
        }
      }
    });
  }

  private void loadGroup(InputStream stored, int group, EntryLoader loader) throws IOException {
    if (isOfHeap && new DataInputStream(stored).readInt() != group) {
      throw damage();
    }
    try (InputStream plain = header.compression().decorateWithCompression(stored)) {
      if (isOfHeap) {
        HeapGroups.load(new Recorder(plain), group, loader);
      } else {
        loadEntries(new DataInputStream(plain), group, loader);
      }
    }
  }

  private static void loadEntries(DataInputStream in, int group, EntryLoader loader)
      throws IOException {
    for (int state = in.readUnsignedShort(); state != END_OF_KEY_GROUP_MARK;) {
      byte[] key = readPiece(in);
      if (key.length == 0) {
        throw damage();
      }
      byte[] value = readPiece(in);
      int next = hasMetaDataFollowsFlag(key) ? in.readUnsignedShort() : state;
      clearMetaDataFollowsFlag(key);
      loader.add(state, group, key, value, value.length);
      state = next;
    }
  }

  /** Its memory grows with the bytes that are there, and not with those that its length claims. */
  private static byte[] readPiece(DataInputStream in) throws IOException {
    int length = in.readInt();
    byte[] piece = in.readNBytes(Math.max(0, length));
    if (piece.length != length) {
      throw damage();
    }
    return piece;
  }

  private static IOException damage() {
    return new IOException("The stream of keyed state is damaged: a key group lacks its layout.");
  }

  /** Groups lie back to back, and on an object store a seek backwards takes a new request. */
  private static final class GroupSeeker extends BufferedInputStream {
    private final FSDataInputStream file;

    GroupSeeker(FSDataInputStream file) {
      super(file, BUFFER_BYTES);
      this.file = file;
    }

    void moveTo(long offset) throws IOException {
      long behind = file.getPos() - offset;
      if (behind >= 0 && behind <= count) {
        pos = count - (int) behind;
      } else {
        file.seek(offset);
        pos = 0;
        count = 0;
      }
    }

    /** A large read would pass the buffer by, which would then not end where the file is. */
    @Override
    public synchronized int read(byte[] into, int offset, int length) throws IOException {
      return super.read(into, offset, Math.min(length, BUFFER_BYTES / 2));
    }
  }
}
