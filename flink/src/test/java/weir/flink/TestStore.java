package weir.flink;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.local.LocalFileSystem;

/**
 * A folder that Flink reaches through a file system of its own, like an object store: its files
 * cannot be linked, and one that is deleted is gone for open streams too. It counts, and fails.
 */
public final class TestStore implements AutoCloseable {
  /** Sees the bytes of each read that a backend makes by range. */
  public interface Fault {
    void on(byte[] bytes, int offset, int size) throws Exception;
  }

  public static final Fault NONE = (bytes, offset, size) -> { };

  private static final String SCHEME = "test-store";
  private static final Set<TestStore> OPEN = ConcurrentHashMap.newKeySet();

  public volatile Fault fault = NONE;
  final AtomicLong bytesRead = new AtomicLong();
  final AtomicInteger streamsOpened = new AtomicInteger();
  final AtomicInteger streamsOpen = new AtomicInteger();
  final AtomicInteger readsHanging = new AtomicInteger();
  private final Path folder;
  private int leastHangingBytes = Integer.MAX_VALUE;

  public TestStore(Path folder) {
    this.folder = folder;
    OPEN.add(this);
  }

  public URI uri() {
    return URI.create(SCHEME + ":" + folder.toUri().getRawPath());
  }

  /** As with S3A, neither an interrupt nor closing the stream ends such a read. */
  synchronized void hangReadsOf(int leastBytes) {
    leastHangingBytes = leastBytes;
    notifyAll();
  }

  void resume() {
    hangReadsOf(Integer.MAX_VALUE);
  }

  private synchronized void hang(int size) {
    readsHanging.incrementAndGet();
    boolean interrupted = false;
    while (size >= leastHangingBytes) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    readsHanging.decrementAndGet();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    resume();
    OPEN.remove(this);
  }

  /** Flink finds it through META-INF/services. */
  public static final class Factory implements FileSystemFactory {
    @Override
    public String getScheme() {
      return SCHEME;
    }

    @Override
    public FileSystem create(URI uri) {
      return new StoreFileSystem();
    }
  }

  private static final class StoreFileSystem extends LocalFileSystem {
    @Override
    public URI getUri() {
      return URI.create(SCHEME + ":/");
    }

    @Override
    public FSDataInputStream open(org.apache.flink.core.fs.Path name) throws IOException {
      Path file = Paths.get(name.getPath());
      TestStore store = OPEN.stream().filter(any -> file.startsWith(any.folder)).findAny()
          .orElseThrow(() -> new FileNotFoundException(name.toString()));
      return store.new Download(file);
    }
  }

  private final class Download extends FSDataInputStream {
    private final Path file;
    private long position;
    private boolean closed;

    Download(Path file) throws IOException {
      this.file = file;
      Files.size(file);
      streamsOpened.incrementAndGet();
      streamsOpen.incrementAndGet();
    }

    @Override
    public synchronized int read(byte[] bytes, int offset, int size) throws IOException {
      if (closed) {
        throw new IOException("The stream is closed.");
      }
      int count;
      try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
        in.seek(position);
        count = in.read(bytes, offset, size);
      }
      if (count <= 0) {
        return count;
      }
      // Meta streams, savepoints and logs are read on other threads, where Flink does the retries.
      if (Thread.currentThread().getName().equals("weir-errand")) {
        hang(count);
        try {
          fault.on(bytes, offset, count);
        } catch (Exception e) {
          throw new IOException(e);
        }
        bytesRead.addAndGet(count);
      }
      position += count;
      return count;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public synchronized void seek(long desired) {
      position = desired;
    }

    @Override
    public synchronized long getPos() {
      return position;
    }

    @Override
    public synchronized void close() {
      if (!closed) {
        streamsOpen.decrementAndGet();
      }
      closed = true;
    }
  }
}
