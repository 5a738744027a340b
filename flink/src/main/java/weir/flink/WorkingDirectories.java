package weir.flink;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deals the directories for working files out to the backends of a process. */
final class WorkingDirectories {
  private static final Logger LOG = LoggerFactory.getLogger(WorkingDirectories.class);
  private static final AtomicInteger TURN = new AtomicInteger();

  private WorkingDirectories() {}

  /** Takes what the RocksDB backend takes: absolute paths between commas or colons. */
  static List<Path> parse(String text) {
    List<Path> directories = new ArrayList<>();
    for (String entry : text.replaceAll("(^|[,:])\\s*file:(//)?(?=/)", "$1").split("[,:]")) {
      if (entry.isBlank()) {
        continue;
      }
      if (!entry.strip().startsWith("/")) {
        throw new IllegalConfigurationException(WeirOptions.LOCAL_DIRECTORIES.key()
            + ", or state.backend.rocksdb.localdir in its place, is '" + text
            + "', and must be a list of absolute paths on the TaskManager.");
      }
      directories.add(Paths.get(entry.strip()));
    }
    return directories;
  }

  /** The next one that can be written to, so that one broken disk stops no job. */
  static Path next(List<Path> directories) throws IOException {
    IOException failure = null;
    for (int tries = 0, first = TURN.getAndIncrement(); tries < directories.size(); tries++) {
      Path directory = directories.get(Math.floorMod(first + tries, directories.size()));
      try {
        Files.delete(Files.createTempFile(Files.createDirectories(directory), "weir-", ".probe"));
        return directory;
      } catch (IOException e) {
        LOG.warn("Weir cannot write to {}: {}", directory, e.toString());
        failure = e;
      }
    }
    throw new IOException(
        "Weir can write to none of its directories " + directories + ".", failure);
  }
}
