package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A backend's state at one moment. Its remote files can be read only while that is open. */
public final class Cut extends NativeObject {
  /** What there is to store of a cut. */
  public static final class Contents {
    public final byte[] description;
    /** The ids of all its files. */
    public final Set<String> files = new LinkedHashSet<>();
    /** Of those that stay on the disk until the cut is closed. With a disk budget, none does. */
    public final Map<String, Path> paths = new LinkedHashMap<>();

    private Contents(ByteBuffer pieces) {
      description = Wire.piece(pieces);
      while (pieces.hasRemaining()) {
        String id = Wire.text(pieces);
        String path = Wire.text(pieces);
        files.add(id);
        if (!path.isEmpty()) {
          paths.put(id, Paths.get(path));
        }
      }
    }
  }

  /** One of its files, which stays on the disk until this is closed. */
  public static final class LocalFile extends NativeObject {
    private Path path;

    private LocalFile(NativeLibrary library, long address) {
      super(library, address);
    }

    public Path path() {
      return path;
    }

    private synchronized void fetch(String id) {
      path = Paths.get(new String(library.fetchFile(address(), id.getBytes(UTF_8)), UTF_8));
    }

    @Override
    protected void free(long cut) {
      library.freeCut(cut);
    }
  }

  Cut(NativeLibrary library, long address) {
    super(library, address);
  }

  /** Waits until the state is in files, or fails if the backend is closed first. */
  public synchronized Contents await() {
    return new Contents(ByteBuffer.wrap(library.awaitCut(address())));
  }

  /** Brings the file to the disk, and fails if it is damaged. Many may be fetched at once. */
  public LocalFile fetch(String id) {
    LocalFile file = newFile();
    try {
      file.fetch(id);
      return file;
    } catch (RuntimeException | Error e) {
      file.close();
      throw e;
    }
  }

  private synchronized LocalFile newFile() {
    return new LocalFile(library, library.copyCut(address()));
  }

  /** Tells the backend where it finds all the files. Call it before any older copy can go. */
  public synchronized StoredCut storeAt(RemoteFiles place) {
    return new StoredCut(library, library.storeCut(address(), new RemoteReads(place)));
  }

  /** Makes all that waits for it or its files fail, now and from now on. It does not wait. */
  public void cancel() {
    signal(library::cancelCut);
  }

  /** The scan may outlive the cut. */
  public synchronized Scan scan(List<String> states, boolean withValues) {
    return new Scan(library, library.scanCut(address(), Wire.texts(states), withValues));
  }

  @Override
  protected void free(long cut) {
    library.freeCut(cut);
  }
}
