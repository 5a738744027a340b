package weir.flink.differential;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import weir.flink.TestStore;
import weir.flink.WeirOptions;

/** Where a job's files are. RocksDB's are always on the local disk. */
final class Storage implements AutoCloseable {
  enum Kind { LOCAL, REMOTE, LIMITED_DISK }

  static final MemorySize DISK = MemorySize.ofMebiBytes(16);
  private static final int READS_PER_FAILURE = 50;

  final Kind kind;
  final URI checkpoints;
  private final TestStore store;

  Storage(Kind kind, Path folder) {
    this.kind = kind;
    store = new TestStore(folder);
    checkpoints = kind == Kind.LOCAL ? folder.toUri() : store.uri();
    AtomicInteger reads = new AtomicInteger();
    store.fault = (bytes, offset, size) -> {
      if (reads.incrementAndGet() % READS_PER_FAILURE == 0) {
        throw new IOException("Try again.");
      }
      // Else the download would be over before the first record.
      Thread.sleep(kind == Kind.REMOTE ? 3 : 0);
    };
  }

  Configuration options() {
    Configuration config = new Configuration();
    if (kind == Kind.REMOTE) {
      config.set(WeirOptions.DOWNLOAD_FIRST, false);
    } else if (kind == Kind.LIMITED_DISK) {
      config.set(WeirOptions.LOCAL_DISK, DISK).set(WeirOptions.DEADLINE, Duration.ofSeconds(20));
    }
    return config;
  }

  @Override
  public void close() {
    store.close();
  }
}
