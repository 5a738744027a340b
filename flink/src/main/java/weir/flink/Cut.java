package weir.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.memory.DataInputDeserializer;

/** A store's state at one moment. Its files stay in place until it is closed. */
final class Cut extends NativeObject {
  /** What there is to store of a cut. */
  static final class Contents {
    final byte[] description;
    final Map<String, Path> files = new LinkedHashMap<>();

    private Contents(DataInputDeserializer pieces) throws IOException {
      description = Pieces.read(pieces);
      while (pieces.available() > 0) {
        files.put(Pieces.readText(pieces), Paths.get(Pieces.readText(pieces)));
      }
    }
  }

  Cut(long address) {
    super(address);
  }

  /** Waits until the state is on disk, or fails if the store is closed first. */
  synchronized Contents await() throws IOException {
    return new Contents(new DataInputDeserializer(Native.awaitCut(address())));
  }

  /** Fails if the disk has damaged the file. */
  synchronized void verify(String id) {
    Native.verifyFile(address(), id.getBytes(UTF_8));
  }

  /** The scan may outlive the cut. */
  synchronized Scan scan(List<String> states, boolean withValues) {
    byte[][] names = states.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
    return new Scan(Native.openScan(address(), names, withValues));
  }

  @Override
  void free(long cut) {
    Native.freeCut(cut);
  }
}
