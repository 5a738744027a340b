package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * A weir::Backend, whose engine names each key's group and judges expiry itself. Once it has run
 * out of memory, threads or descriptors, or its disk has failed, it refuses all work: close it, and
 * restore.
 */
public final class NativeBackend extends NativeObject {
  public static final long NO_TTL = 0;
  /** As a TTL: keep the timestamps, and remove nothing. */
  public static final long FOREVER = Long.MAX_VALUE;

  /** The bytes of a request, and of a reply, that can cross without an allocation. */
  private static final int DIRECT_BYTES = 32 << 10;

  /** Where and with what memory backends are opened. The budget must be open meanwhile. */
  public static final class Home {
    private final Path directory;
    private final int keyGroups;
    private final Budget budget;

    public Home(Path directory, int keyGroups, Budget budget) {
      this.directory = directory;
      this.keyGroups = keyGroups;
      this.budget = budget;
    }

    /**
     * Opens a backend for the groups from the first to the last. It starts from the cuts that the
     * descriptions stand for, of which there may be none.
     */
    public NativeBackend open(
        int firstGroup, int lastGroup, List<byte[]> descriptions, Fetcher fetcher) {
      return new NativeBackend(budget.library, budget.library.open(
          directory.toString().getBytes(UTF_8), UUID.randomUUID().toString().getBytes(UTF_8),
          keyGroups, firstGroup, lastGroup + 1, budget.share(), descriptions.toArray(new byte[0][]),
          (ids, paths) -> fetch(fetcher, ByteBuffer.wrap(ids), ByteBuffer.wrap(paths))));
    }

    private static byte[] fetch(Fetcher fetcher, ByteBuffer ids, ByteBuffer paths)
        throws Exception {
      Map<String, Path> files = new HashMap<>();
      while (ids.hasRemaining()) {
        files.put(Wire.text(ids), Paths.get(Wire.text(paths)));
      }
      fetcher.fetch(files);
      return null;
    }
  }

  /** Makes each file, which is known by its id, appear at its path. */
  public interface Fetcher {
    void fetch(Map<String, Path> files) throws Exception;
  }

  final ByteBuffer memory;
  private final Set<Scan> scans = new HashSet<>();

  private NativeBackend(NativeLibrary library, long address) {
    super(library, address);
    memory = library.memory(address);
  }

  /**
   * Returns the state's number. Declaring it again may change its host data and its TTL's length.
   * A TTL counts from the long that each value has at the offset, or else from {@code now}.
   */
  public synchronized int declare(
      String name, StateKind kind, byte[] hostData, long ttl, int timestampOffset, long now) {
    return library.declare(
        address(), name.getBytes(UTF_8), kind.ordinal(), hostData, ttl, timestampOffset, now);
  }

  /** Replaces the host data of a declared state, whose entries stay as they are. */
  public synchronized void describe(String name, byte[] hostData) {
    library.describe(address(), name.getBytes(UTF_8), hostData);
  }

  public synchronized void drop(String name) {
    library.drop(address(), name.getBytes(UTF_8));
  }

  synchronized <R> R execute(Verb verb, int state, long number, Exchange<R> exchange, int end) {
    long backend = address();
    byte[] large = null;
    if (end <= DIRECT_BYTES) {
      exchange.writeRequest(end);
    } else {
      large = exchange.largeRequest();
    }
    int size = library.execute(backend, verb.ordinal(), state, exchange.group, exchange.keyEnd,
        exchange.namespaceEnd, exchange.mapKeyEnd, end, number, large);
    if (size < 0) {
      return null;
    }
    return size <= DIRECT_BYTES
        ? exchange.readReply(DIRECT_BYTES, size)
        : exchange.readLargeReply(library.takeLargeReply(backend));
  }

  /** Lets compaction remove the entries whose TTL has run out by this time. */
  public synchronized void expire(long now) {
    library.expire(address(), now);
  }

  /** For a backend that is only written, and then handed on as a cut. */
  public synchronized void stopCompaction() {
    library.stopCompaction(address());
  }

  /** Empty once the backend is closed. */
  public synchronized Optional<Counts> counts() {
    return isClosed() ? Optional.empty() : Optional.of(new Counts(library.counts(address())));
  }

  public synchronized Cut snapshot() {
    return new Cut(library, library.snapshot(address()));
  }

  /**
   * Scans the states as they are now. It is no snapshot, and drains nothing unless it is of timers.
   * If the caller does not close the scan, the backend does.
   */
  public synchronized Scan scan(List<String> states, boolean withValues) {
    scans.removeIf(Scan::isClosed);
    Scan scan = new Scan(library, library.scanBackend(address(), Wire.texts(states), withValues));
    scans.add(scan);
    return scan;
  }

  public synchronized boolean isBeingScanned() {
    return !scans.stream().allMatch(Scan::isClosed);
  }

  @Override
  void free(long backend) {
    scans.forEach(Scan::close);
    library.freeBackend(backend);
  }
}
