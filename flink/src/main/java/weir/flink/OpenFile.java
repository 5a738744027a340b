package weir.flink;

import static java.util.function.Predicate.not;

import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import org.apache.flink.core.fs.ByteBufferReadable;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.IOUtils;

/**
 * A stream of a checkpoint's file. One thread at a time reads it, and any may close it.
 *
 * <p>A stream of an object store asks for all the rest of the file, which wastes the link and, on a
 * seek, the connection. But S3A's asks for exact ranges once it has gone backwards. So its first
 * read is at the end, where there is no rest.
 */
final class OpenFile {
  final RangeReader owner;
  final StreamStateHandle handle;
  private final FSDataInputStream stream;
  /** Where in the stream the file starts. */
  private final long start;
  private final HadoopStream hadoop;
  private final boolean asksForRanges;
  private long position;
  private long lastUse;

  /** A segment's own stream cannot read at a position, so the merged file is opened instead. */
  OpenFile(RangeReader owner, StreamStateHandle handle) throws IOException {
    this.owner = owner;
    this.handle = handle;
    if (handle instanceof SegmentFileStateHandle) {
      SegmentFileStateHandle segment = (SegmentFileStateHandle) handle;
      start = segment.getStartPos();
      stream = open(new FileStateHandle(segment.getFilePath(), start + segment.getStateSize()));
    } else {
      start = 0;
      stream = open(handle);
    }
    hadoop = HadoopStream.within(stream);
    // Where a merged file ends is not known.
    asksForRanges =
        hadoop != null && !(handle instanceof SegmentFileStateHandle) && hadoop.stopReadingAhead();
  }

  /** Java calls a local file not found whatever the cause, and a missing one is not tried again. */
  private static FSDataInputStream open(StreamStateHandle handle) throws IOException {
    try {
      return handle.openInputStream();
    } catch (FileNotFoundException e) {
      boolean mayBeThere = Transfers.localPathOf(handle).filter(not(Files::notExists)).isPresent();
      throw mayBeThere ? new IOException(e.getMessage()) : e;
    }
  }

  /** If so, it is as good for one place in the file as for another. */
  boolean asksForRanges() {
    return asksForRanges;
  }

  /** Where the last read ended. */
  long position() {
    return position;
  }

  long idleNanos() {
    return System.nanoTime() - lastUse;
  }

  byte[] read(long offset, int size) throws IOException {
    if (asksForRanges && position == 0 && offset + size < handle.getStateSize()) {
      readSome(handle.getStateSize() - 1, new byte[1], 0);
    }
    byte[] bytes = new byte[size];
    for (int done = 0; done < size; ) {
      int count = readSome(start + offset + done, bytes, done);
      if (count < 0) {
        throw new EOFException("The file has no byte " + (offset + done) + ".");
      }
      done += count;
    }
    position = offset + size;
    lastUse = System.nanoTime();
    return bytes;
  }

  /** For a seek of up to 1 MiB, Flink's streams over Hadoop would download all that is between. */
  private int readSome(long from, byte[] bytes, int done) throws IOException {
    if (stream instanceof ByteBufferReadable) {
      return ((ByteBufferReadable) stream)
          .read(from, ByteBuffer.wrap(bytes, done, bytes.length - done).slice());
    }
    if (stream.getPos() != from) {
      stream.seek(from);
    }
    return stream.read(bytes, done, bytes.length - done);
  }

  /** False if it cannot do without one. At the end it has none, and is yet to go backwards. */
  boolean disconnect() {
    return hadoop != null
        && (asksForRanges && position == handle.getStateSize() || hadoop.disconnect());
  }

  /** S3A's streams wait for a read that is under way, and may drain their connection. */
  void closeInBackground() {
    Errands.POOL.execute(() -> IOUtils.closeQuietly(stream));
  }
}
