package weir.flink;

import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filemerging.SegmentFileStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import weir.jvm.RemoteFiles;

/**
 * Reads parts of checkpoints for one backend, through Flink's file systems. Each read has a thread
 * of its own, since neither an interrupt nor closing its stream is sure to end one that hangs.
 */
final class RangeReader implements Closeable {
  /** Weir downloads a file in stripes of this size, each in order, and several at once. */
  private static final long STRIPE_BYTES = 16 << 20;
  /** Such a read is part of a download, for which a stream of its own pays. */
  private static final int LARGE_BYTES = 1 << 20;

  private volatile boolean closed;

  /** The handles are by the files' ids, and none is a placeholder. */
  RemoteFiles filesOf(Map<String, StreamStateHandle> handles) {
    return new RemoteFiles() {
      @Override
      public Future<byte[]> read(String id, long offset, int size) {
        return new Read(handles.get(id), offset, size).start();
      }

      @Override
      public String placeOf(String id) {
        StreamStateHandle handle = handles.get(id);
        if (handle instanceof SegmentFileStateHandle) {
          return ((SegmentFileStateHandle) handle).getFilePath().toString();
        }
        return handle instanceof FileStateHandle
            ? ((FileStateHandle) handle).getFilePath().toString()
            : id;
      }
    };
  }

  boolean isClosed() {
    return closed;
  }

  /** Leaves no stream open for long. It does not wait. */
  @Override
  public void close() {
    closed = true;
    IdleFiles.OF_PROCESS.closeAllOf(this);
  }

  private final class Read {
    private final StreamStateHandle handle;
    private final long offset;
    private final int size;
    private final CompletableFuture<byte[]> result = new CompletableFuture<>();
    /** Whoever takes it out must close it or pass it on. */
    private final AtomicReference<OpenFile> inUse = new AtomicReference<>();

    Read(StreamStateHandle handle, long offset, int size) {
      this.handle = handle;
      this.offset = offset;
      this.size = size;
    }

    Future<byte[]> start() {
      Future<?> worker = Errands.POOL.submit(this::run);
      result.whenComplete((bytes, failure) -> {
        if (result.isCancelled()) {
          closeStream();
          worker.cancel(true);
        }
      });
      return result;
    }

    private void run() {
      try {
        OpenFile file = open();
        inUse.set(file);
        if (!result.isDone()) {
          byte[] bytes = file.read(offset, size);
          // Past its stripe, a connection would only deliver what another has. The stream is passed
          // on before the result, so that the next read finds it.
          boolean isOfUse = file.asksForRanges() || file.position() % STRIPE_BYTES != 0;
          if (isOfUse && inUse.getAndSet(null) != null) {
            IdleFiles.OF_PROCESS.put(file);
          }
          result.complete(bytes);
        }
      } catch (Throwable e) {
        result.completeExceptionally(e);
      } finally {
        closeStream();
      }
    }

    private OpenFile open() throws IOException {
      if (handle == null) {
        throw new FileNotFoundException("The checkpoint lacks the file.");
      }
      OpenFile file = IdleFiles.OF_PROCESS.takeAt(handle, offset);
      if (file == null) {
        file = IdleFiles.OF_PROCESS.takeAny(
            handle, idle -> idle.asksForRanges() || size < LARGE_BYTES);
      }
      return file != null ? file : new OpenFile(RangeReader.this, handle);
    }

    private void closeStream() {
      OpenFile file = inUse.getAndSet(null);
      if (file != null) {
        file.closeInBackground();
      }
    }
  }
}
