package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A backend's state at one moment. Its files stay in place until it is closed. */
public final class Cut extends NativeObject {
  /** What there is to store of a cut. */
  public static final class Contents {
    public final byte[] description;
    /** By their ids. */
    public final Map<String, Path> files = new LinkedHashMap<>();

    private Contents(ByteBuffer pieces) {
      description = Wire.piece(pieces);
      while (pieces.hasRemaining()) {
        files.put(Wire.text(pieces), Paths.get(Wire.text(pieces)));
      }
    }
  }

  Cut(NativeLibrary library, long address) {
    super(library, address);
  }

  /** Waits until the state is on disk, or fails if the backend is closed first. */
  public synchronized Contents await() {
    return new Contents(ByteBuffer.wrap(library.awaitCut(address())));
  }

  /** Fails if the disk has damaged the file. */
  public synchronized void verify(String id) {
    library.verifyFile(address(), id.getBytes(UTF_8));
  }

  /** The scan may outlive the cut. */
  public synchronized Scan scan(List<String> states, boolean withValues) {
    return new Scan(library, library.scanCut(address(), Wire.texts(states), withValues));
  }

  @Override
  void free(long cut) {
    library.freeCut(cut);
  }
}
