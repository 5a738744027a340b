package weir.jvm;

import java.util.concurrent.Future;

/**
 * The files of a cut, by their ids, where the engine has stored them. Many threads call it at once,
 * some of them native ones without a context class loader. It must not use the backend.
 */
public interface RemoteFiles {
  /**
   * Neither this nor cancelling the result may wait. A failure is tried again until the deadline,
   * unless one of its causes is a FileNotFoundException or a NoSuchFileException.
   */
  Future<byte[]> read(String id, long offset, int size);

  /** Names the file in messages. */
  String placeOf(String id);
}
