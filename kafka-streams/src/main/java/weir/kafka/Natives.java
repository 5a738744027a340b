package weir.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Paths;
import org.apache.kafka.streams.errors.ProcessorStateException;
import weir.jvm.Loader;

/** The functions in kafka-streams/native. Only a {@link weir.jvm.Handle} calls them. */
final class Natives {
  /** What each of them throws. */
  static final class Failure extends ProcessorStateException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super(message);
    }

    /** Whether only this call was refused, as for a value that is too large. */
    boolean isRefusal() {
      return getMessage().startsWith("limit exceeded");
    }
  }

  private Natives() {}

  /** The first call in a process unpacks the library. */
  static Natives load() {
    try {
      Loader.load(Natives.class, Paths.get(System.getProperty("java.io.tmpdir")));
    } catch (IOException e) {
      throw new ProcessorStateException(e.getMessage(), e);
    }
    return new Natives();
  }

  static byte[] utf8(Object text) {
    return text.toString().getBytes(UTF_8);
  }

  /** Native code calls this. */
  private RuntimeException exception(byte[] message) {
    return new Failure(new String(message, UTF_8));
  }

  native long newBudget(long bytes);

  native long budgetUsed(long budget);

  native void freeBudget(long budget);

  /** With a snapshot of zero, the store starts empty. */
  native long openKeyValues(
      byte[] directory, byte[] name, long budget, long snapshot, long sampledKeys);

  native long openTimed(byte[] directory, byte[] name, long budget, long snapshot, long segment,
      boolean hasRanks, boolean hasTimeIndex);

  native void freeStore(long store);

  /**
   * Requests lie in this memory, back to back, and the calls below take their sizes, or -1 for what
   * is absent. A reply replaces them, and its size is returned in the same way. One that is larger
   * than the memory replaces that too, as does asking for another size here.
   */
  native ByteBuffer memory(long store, int size);

  native int get(long store, int key);

  native void put(long store, int key, int value);

  native int scan(long store, int from, int to, boolean backwards, int limit);

  native long estimateCount(long store);

  native long sampledKeys(long store);

  native int getTimed(long store, int key, long time, long rank);

  native void putTimed(long store, int key, int value, long time, long rank);

  native void expireBefore(long store, long time);

  native int scanTimed(long store, int firstKey, int lastKey, int afterKey, long earliest,
      long latest, long highestRank, long afterTime, long afterRank, boolean byTime,
      boolean backwards, int limit);

  native byte[] counts(long store);

  native long cut(long store, byte[] description);

  native long copyCut(long cut);

  native void freeCut(long cut);

  native long openRoot(byte[] uri, byte[] name, boolean isLocal, long deadlineMillis,
      byte[] endpoint, byte[] region);

  /** Returns how many bytes were new. */
  native long publish(long root, long cut);

  native long collectorFailures(long root);

  native void cancelRoot(long root);

  native void freeRoot(long root);

  /** Zero if there is none. */
  native long loadNewest(long root);

  native byte[] snapshotUri(long snapshot);

  native byte[] description(long snapshot, byte[] name);

  native void freeSnapshot(long snapshot);
}
