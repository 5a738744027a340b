package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntConsumer;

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

  /** Where and within what limits backends are opened. The budgets must be open meanwhile. */
  public static final class Home {
    public final Path directory;
    private final int keyGroups;
    private final Budget budget;
    private final DiskBudget disk;
    private final Duration deadline;

    /** The disk may be null. The deadline is for a remote read, and for room on that disk. */
    public Home(Path directory, int keyGroups, Budget budget, DiskBudget disk, Duration deadline) {
      this.directory = directory;
      this.keyGroups = keyGroups;
      this.budget = budget;
      this.disk = disk;
      this.deadline = deadline;
    }

    /**
     * Opens a backend for the groups from the first to the last. It starts from the cuts that the
     * descriptions stand for, of which there may be none.
     */
    public NativeBackend open(
        int firstGroup, int lastGroup, List<byte[]> descriptions, Fetcher fetcher) {
      return open(firstGroup, lastGroup, descriptions,
          (ids, paths) -> fetch(fetcher, ByteBuffer.wrap(ids), ByteBuffer.wrap(paths)), null);
    }

    /**
     * The same, but it serves at once, and gets its files in the background. They must stay until a
     * later cut that was {@linkplain Cut#storeAt stored} is complete.
     */
    public NativeBackend serve(
        int firstGroup, int lastGroup, List<byte[]> descriptions, RemoteFiles files) {
      return open(firstGroup, lastGroup, descriptions, null, new RemoteReads(files));
    }

    public ScratchFolder newScratchFolder() throws IOException {
      return new ScratchFolder(budget.library, Files.createDirectories(directory));
    }

    private NativeBackend open(int firstGroup, int lastGroup, List<byte[]> descriptions,
        NativeLibrary.Callback fetch, RemoteReads reads) {
      return new NativeBackend(budget.library, budget.library.open(
          directory.toString().getBytes(UTF_8), UUID.randomUUID().toString().getBytes(UTF_8),
          keyGroups, firstGroup, lastGroup + 1, budget.share(), disk == null ? 0 : disk.share(),
          deadline.toMillis(), descriptions.toArray(new byte[0][]), fetch, reads));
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
  private IntConsumer onRequest;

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

  /** The listener gets each request's size, on its thread, and may take its time. Set it first. */
  public void beforeEachRequest(IntConsumer listener) {
    onRequest = listener;
  }

  <R> R execute(Verb verb, int state, long number, Exchange<R> exchange, int end) {
    if (onRequest != null) {
      onRequest.accept(end);
    }
    return send(verb, state, number, exchange, end);
  }

  private synchronized <R> R send(
      Verb verb, int state, long number, Exchange<R> exchange, int end) {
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

  /**
   * Makes a call fail that waits for a store or for the disk, so that the backend can be closed,
   * which is all that it is good for then. It does not wait.
   */
  public void interrupt() {
    signal(library::interrupt);
  }

  @Override
  protected void free(long backend) {
    scans.forEach(Scan::close);
    library.freeBackend(backend);
  }
}
