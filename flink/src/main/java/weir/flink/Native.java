package weir.flink;

import java.nio.ByteBuffer;

/** The functions in flink/native. Only a {@link NativeObject} calls them. Text is in UTF-8. */
final class Native {
  /** Java code that a native call runs. What it throws comes out of that call. */
  interface Callback {
    byte[] call(byte[] first, byte[] second) throws Exception;
  }

  private Native() {}

  static native long newBudget(long bytes);

  static native long budgetUsed(long budget);

  static native void freeBudget(long budget);

  /** {@code fetch} gets the ids of the files that are needed, and their paths, as pieces. */
  static native long open(byte[] directory, byte[] name, int keyGroups, int firstGroup,
      int endGroup, long budget, byte[][] descriptions, Callback fetch);

  static native void freeBackend(long backend);

  /** The first half is for requests and the second for replies. It is freed with the backend. */
  static native ByteBuffer memory(long backend);

  static native int declare(
      long backend, byte[] name, int kind, byte[] hostData, long ttl, long now);

  static native void describe(long backend, byte[] name, byte[] hostData);

  static native void drop(long backend, byte[] name);

  /** Returns the size of the reply, or -1 if there is none. */
  static native int execute(long backend, int verb, int state, int group, int keyEnd,
      int namespaceEnd, int mapKeyEnd, int end, long number, byte[] largeRequest);

  static native byte[] takeLargeReply(long backend);

  static native void expire(long backend, long now);

  static native byte[] counts(long backend);

  static native long snapshot(long backend);

  /** Returns pieces: the description, and then the id and path of each file. */
  static native byte[] awaitCut(long cut);

  static native void verifyFile(long cut, byte[] id);

  static native void freeCut(long cut);

  static native long openScan(long cut, byte[][] stateNames, boolean withValues);

  /** Returns no bytes at the end. */
  static native byte[] nextBatch(long scan);

  static native void freeScan(long scan);
}
