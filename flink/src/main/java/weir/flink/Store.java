package weir.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.util.Preconditions.checkState;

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
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.runtime.state.KeyGroupRange;

/** A weir::Backend. */
final class Store extends NativeObject {
  /** The bytes of a request, and of a reply, that can cross without an allocation. */
  static final int DIRECT_BYTES = 32 << 10;

  static final long NO_TTL = 0;
  /** As a TTL: keep the timestamps, and remove nothing. */
  static final long FOREVER = Long.MAX_VALUE;

  /** Where and with what memory a store is opened. */
  static final class Home {
    private final Path directory;
    private final int keyGroups;
    private final Budget budget;

    Home(Path directory, int keyGroups, Budget budget) {
      this.directory = directory;
      this.keyGroups = keyGroups;
      this.budget = budget;
    }
  }

  /** Makes each file, which is known by its id, appear at its path. */
  interface Fetcher {
    void fetch(Map<String, Path> files) throws Exception;
  }

  private final MemorySegment memory;
  private final Set<Scan> scans = new HashSet<>();

  /** Starts from the cuts that the descriptions stand for, of which there may be none. */
  Store(Home home, KeyGroupRange groups, List<byte[]> descriptions, Fetcher fetcher) {
    super(Native.open(home.directory.toString().getBytes(UTF_8),
        UUID.randomUUID().toString().getBytes(UTF_8), home.keyGroups, groups.getStartKeyGroup(),
        groups.getEndKeyGroup() + 1, home.budget.share(), descriptions.toArray(new byte[0][]),
        (ids, paths) -> fetch(fetcher, ids, paths)));
    memory = MemorySegmentFactory.wrapOffHeapMemory(Native.memory(address()));
    checkState(memory.size() == 2 * DIRECT_BYTES, "The native library is of another build.");
  }

  private static byte[] fetch(Fetcher fetcher, byte[] ids, byte[] paths) throws Exception {
    Map<String, Path> files = new HashMap<>();
    DataInputDeserializer nextId = new DataInputDeserializer(ids);
    DataInputDeserializer nextPath = new DataInputDeserializer(paths);
    while (nextId.available() > 0) {
      files.put(Pieces.readText(nextId), Paths.get(Pieces.readText(nextPath)));
    }
    fetcher.fetch(files);
    return null;
  }

  /** Returns the state's number. Declaring it again may change its form and its TTL's length. */
  synchronized int declare(String name, Kind kind, byte[] form, long ttl, long now) {
    return Native.declare(address(), name.getBytes(UTF_8), kind.number, form, ttl, now);
  }

  /** Replaces the form of a declared state, whose entries stay as they are. */
  synchronized void describe(String name, byte[] form) {
    Native.describe(address(), name.getBytes(UTF_8), form);
  }

  synchronized void drop(String name) {
    Native.drop(address(), name.getBytes(UTF_8));
  }

  /** Returns null if there is no reply. */
  synchronized DataInputDeserializer execute(Verb verb, int state, long number, Request request) {
    long backend = address();
    int end = request.size();
    byte[] large = null;
    if (end <= DIRECT_BYTES) {
      memory.put(0, request.bytes(), 0, end);
    } else {
      large = request.bytes();
    }
    int size = Native.execute(backend, verb.ordinal(), state, request.group(), request.keyEnd(),
        request.namespaceEnd(), request.mapKeyEnd(), end, number, large);
    if (size < 0) {
      return null;
    }
    return size <= DIRECT_BYTES
        ? request.receive(memory, DIRECT_BYTES, size)
        : new DataInputDeserializer(Native.takeLargeReply(backend));
  }

  /** Lets compaction remove the entries whose TTL has run out by this time. */
  synchronized void expire(long now) {
    Native.expire(address(), now);
  }

  /** Empty once the store is closed. */
  synchronized Optional<ByteBuffer> counts() {
    return isClosed() ? Optional.empty() : Optional.of(ByteBuffer.wrap(Native.counts(address())));
  }

  synchronized Cut snapshot() {
    return new Cut(Native.snapshot(address()));
  }

  /** Scans the states as they are now. If the caller does not close the scan, the store does. */
  synchronized Scan scan(List<String> states, boolean withValues) {
    scans.removeIf(Scan::isClosed);
    try (Cut cut = snapshot()) {
      Scan scan = cut.scan(states, withValues);
      scans.add(scan);
      return scan;
    }
  }

  synchronized boolean isBeingScanned() {
    return !scans.stream().allMatch(Scan::isClosed);
  }

  @Override
  void free(long backend) {
    scans.forEach(Scan::close);
    Native.freeBackend(backend);
  }
}
