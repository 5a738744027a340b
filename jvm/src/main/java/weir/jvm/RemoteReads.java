package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What jvm/native/java_files.cc calls. Only the thread that waits touches native memory. */
final class RemoteReads {
  // As StatusCode in weir/status.h.
  private static final char NOT_FOUND = 2;
  private static final char IO_ERROR = 7;
  private static final char CANCELLED = 8;
  private static final int MOST_CAUSES = 8;

  private final RemoteFiles files;

  RemoteReads(RemoteFiles files) {
    this.files = files;
  }

  private Future<byte[]> start(byte[] id, long offset, ByteBuffer target) {
    try {
      return files.read(new String(id, UTF_8), offset, target.capacity());
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Returns null, or else a status code and a message. */
  private byte[] await(Future<byte[]> read, ByteBuffer target) {
    try {
      target.put(read.get());
      return null;
    } catch (InterruptedException e) {
      cancel(read);
      Thread.currentThread().interrupt();
      return failure(CANCELLED, "the thread was interrupted");
    } catch (CancellationException e) {
      return failure(CANCELLED, "the read was given up");
    } catch (ExecutionException e) {
      List<Throwable> causes = Stream.iterate(e.getCause(), Objects::nonNull, Throwable::getCause)
          .limit(MOST_CAUSES).collect(Collectors.toList());
      boolean isMissing = causes.stream().anyMatch(
          cause -> cause instanceof FileNotFoundException || cause instanceof NoSuchFileException);
      return failure(isMissing ? NOT_FOUND : IO_ERROR,
          causes.stream().map(Throwable::toString).collect(Collectors.joining(", caused by ")));
    }
  }

  private void cancel(Future<byte[]> read) {
    read.cancel(true);
  }

  private byte[] placeOf(byte[] id) {
    return files.placeOf(new String(id, UTF_8)).getBytes(UTF_8);
  }

  private static byte[] failure(char code, String message) {
    return (code + message).getBytes(UTF_8);
  }
}
