package weir.flink;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.apache.flink.runtime.state.StateSnapshotTransformer;
import org.apache.flink.util.MathUtils;
import weir.jvm.Scan;

/** A scan as the keys and values of a canonical savepoint. */
final class CanonicalEntries implements KeyValueStateIterator {
  /** One of the scanned states. */
  static final class Source {
    private final CanonicalState state;
    private final StateSnapshotTransformer<byte[]> transformer;

    /** The transformer, by which a TTL leaves out what has expired, may be null. */
    Source(CanonicalState state, StateSnapshotTransformer<byte[]> transformer) {
      this.state = state;
      this.transformer = transformer;
    }

    /** Null if the value is left out. */
    private byte[] transform(byte[] stored) {
      if (transformer == null) {
        return stored;
      } else if (state.kind != Kind.MAP) {
        return transformer.filterOrTransform(stored);
      } else if (stored[0] != 0) {
        return stored;
      }
      byte[] kept = transformer.filterOrTransform(Arrays.copyOfRange(stored, 1, stored.length));
      return kept == null
          ? null
          : ByteBuffer.allocate(1 + kept.length).put((byte) 0).put(kept).array();
    }
  }

  private final Scan scan;
  private final List<Source> sources;
  private final int prefixBytes;
  private final DataOutputSerializer out = new DataOutputSerializer(256);
  private Scan.Entry upcoming;
  private Scan.Entry previous;
  private Scan.Entry current;
  private byte[] value;

  CanonicalEntries(Scan scan, List<Source> sources, int prefixBytes) throws IOException {
    this.scan = scan;
    this.sources = sources;
    this.prefixBytes = prefixBytes;
    upcoming = scan.next();
    next();
  }

  @Override
  public void next() throws IOException {
    previous = current;
    value = null;
    while (value == null && upcoming != null) {
      current = upcoming;
      Source source = sources.get(current.state);
      value = source.state.kind == Kind.LIST ? takeList(source) : source.transform(take().value);
    }
  }

  private Scan.Entry take() throws IOException {
    Scan.Entry taken = upcoming;
    upcoming = scan.next();
    return taken;
  }

  private byte[] takeList(Source source) throws IOException {
    boolean empty = true;
    out.clear();
    while (current.hasScopeOf(upcoming)) {
      byte[] element = source.transform(take().value);
      if (element != null) {
        if (!empty) {
          out.write(CanonicalState.LIST_DELIMITER);
        }
        out.write(element);
        empty = false;
      }
    }
    return empty ? null : out.getCopyOfBuffer();
  }

  /** A new array each time, because Flink sets a flag in it. */
  @Override
  public byte[] key() {
    Source source = sources.get(current.state);
    try {
      out.clear();
      CompositeKeySerializationUtils.writeKeyGroup(current.group, prefixBytes, out);
      if (source.state.kind.isTimers()) {
        out.writeLong(MathUtils.flipSignBit(current.time));
      }
      writePart(current.key, source.state.hasLengths);
      writePart(current.namespace, source.state.hasLengths);
      out.write(current.mapKey);
      return out.getCopyOfBuffer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void writePart(byte[] part, boolean withLength) throws IOException {
    out.write(part);
    if (withLength) {
      CompositeKeySerializationUtils.writeVariableIntBytes(part.length, out);
    }
  }

  @Override
  public byte[] value() {
    return value;
  }

  @Override
  public int keyGroup() {
    return current.group;
  }

  @Override
  public int kvStateId() {
    return current.state;
  }

  @Override
  public boolean isNewKeyValueState() {
    return previous == null || previous.state != current.state;
  }

  @Override
  public boolean isNewKeyGroup() {
    return previous == null || previous.group != current.group;
  }

  @Override
  public boolean isValid() {
    return value != null;
  }

  @Override
  public void close() {
    scan.close();
  }
}
