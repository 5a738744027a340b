package weir.flink;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.function.ThrowingRunnable;

/** Reads a stream whose parts have no lengths, and tells which bytes a reader took. */
final class Recorder extends DataInputViewStreamWrapper {
  private final DataOutputSerializer taken;

  Recorder(InputStream stream) {
    this(stream, new DataOutputSerializer(256));
  }

  private Recorder(InputStream stream, DataOutputSerializer taken) {
    super(new Tee(stream, taken));
    this.taken = taken;
  }

  byte[] bytesOf(ThrowingRunnable<IOException> reader) throws IOException {
    taken.clear();
    reader.run();
    return taken.getCopyOfBuffer();
  }

  byte[] bytesOf(TypeSerializer<?> serializer) throws IOException {
    return bytesOf(() -> serializer.deserialize(this));
  }

  private static final class Tee extends FilterInputStream {
    private final DataOutputSerializer taken;

    Tee(InputStream stream, DataOutputSerializer taken) {
      super(stream);
      this.taken = taken;
    }

    @Override
    public int read() throws IOException {
      int next = in.read();
      if (next >= 0) {
        taken.write(next);
      }
      return next;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      int count = in.read(into, offset, length);
      taken.write(into, offset, Math.max(0, count));
      return count;
    }

    @Override
    public long skip(long count) throws IOException {
      return readNBytes(Math.toIntExact(count)).length;
    }

    @Override
    public boolean markSupported() {
      return false;
    }
  }
}
