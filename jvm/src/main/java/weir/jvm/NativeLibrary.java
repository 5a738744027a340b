package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.Function;

/** The functions in jvm/native. Only a {@link NativeObject} calls them. Text is in UTF-8. */
public final class NativeLibrary {
  /** Java code that a native call runs. What it throws comes out of that call. */
  interface Callback {
    byte[] call(byte[] first, byte[] second) throws Exception;
  }

  private final Function<String, RuntimeException> exceptions;

  private NativeLibrary(Function<String, RuntimeException> exceptions) {
    this.exceptions = exceptions;
  }

  /**
   * The first call in a process unpacks the library into the directory. Each failure in native
   * code is thrown as what {@code exceptions} makes of its message, since engines recover from
   * their own types.
   */
  public static NativeLibrary load(Path directory, Function<String, RuntimeException> exceptions)
      throws IOException {
    Loader.load(NativeLibrary.class, directory);
    return new NativeLibrary(exceptions);
  }

  /** Native code calls this. */
  private RuntimeException exception(byte[] message) {
    return exceptions.apply(new String(message, UTF_8));
  }

  /** Of Weir, such as "0.1.0". */
  public String version() {
    return new String(versionText(), UTF_8);
  }

  private native byte[] versionText();

  native long newFolder(byte[] parent);

  native byte[] folderPath(long folder);

  native void freeFolder(long folder);

  native long newBudget(long bytes, int threads);

  native long budgetUsed(long budget);

  native void freeBudget(long budget);

  native long newDisk(long bytes);

  native long diskUsed(long disk);

  native long diskPinned(long disk);

  native void freeDisk(long disk);

  /**
   * {@code disk} may be zero. Unless there are {@code reads}, {@code fetch} gets the ids of the
   * files that are needed, and their paths, as pieces.
   */
  native long open(byte[] directory, byte[] name, int keyGroups, int firstGroup, int endGroup,
      long budget, long disk, long deadlineMillis, byte[][] descriptions, Callback fetch,
      RemoteReads reads);

  native void interrupt(long backend);

  native void freeBackend(long backend);

  /** The first half is for requests and the second for replies. It is freed with the backend. */
  native ByteBuffer memory(long backend);

  native int declare(long backend, byte[] name, int kind, byte[] hostData, long ttl,
      int timestampOffset, long now);

  native void describe(long backend, byte[] name, byte[] hostData);

  native void drop(long backend, byte[] name);

  /** Returns the size of the reply, or -1 if there is none. */
  native int execute(long backend, int verb, int state, int group, int keyEnd, int namespaceEnd,
      int mapKeyEnd, int end, long number, byte[] largeRequest);

  native byte[] takeLargeReply(long backend);

  native void expire(long backend, long now);

  native byte[] counts(long backend);

  native void stopCompaction(long backend);

  native long scanBackend(long backend, byte[][] stateNames, boolean withValues);

  native long snapshot(long backend);

  /** Returns pieces: the description, and then the id and path, if any, of each file. */
  native byte[] awaitCut(long cut);

  native void cancelCut(long cut);

  native long copyCut(long cut);

  /** Returns its path, where it stays until this copy of the cut is freed. */
  native byte[] fetchFile(long cut, byte[] id);

  native void freeCut(long cut);

  native long storeCut(long cut, RemoteReads reads);

  native void settleStoredCut(long stored, boolean isComplete);

  native void freeStoredCut(long stored);

  native long scanCut(long cut, byte[][] stateNames, boolean withValues);

  /** Returns no bytes at the end. */
  native byte[] nextBatch(long scan);

  native void freeScan(long scan);
}
