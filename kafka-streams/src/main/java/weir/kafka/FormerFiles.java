package weir.kafka;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What Kafka's RocksDB store of the same name has left in the task's folder. If the application
 * moved back, it would resume from that, although the changelog may have dropped deletions since.
 */
final class FormerFiles {
  private static final Logger LOG = LoggerFactory.getLogger(FormerFiles.class);
  /** The segments of a store with such a name lie among other stores' files. */
  private static final Set<String> SHARED_FOLDERS = Set.of("rocksdb", "weir");

  private final Setting setting;

  FormerFiles(Setting setting) {
    this.setting = setting;
  }

  /** They stay unless Streams itself keeps the changelog, as they may be the only full copy. */
  void remove() {
    if (!setting.canBeRebuilt() || setting.logsToInput()) {
      return;
    }
    String name = setting.layout.name;
    Path task = setting.taskFolder();
    try {
      if (setting.layout.kind == Layout.Kind.KEY_VALUE) {
        remove(task.resolve("rocksdb").resolve(name));
      } else if (!SHARED_FOLDERS.contains(name)) {
        remove(task.resolve(name));
      }
    } catch (IOException e) {
      LOG.warn("Weir could not remove the RocksDB files of {}: {}", setting, e.toString());
    }
  }

  /** All at once, since a crash must not leave a store with its offset but part of its data. */
  private void remove(Path folder) throws IOException {
    if (Files.isDirectory(folder)) {
      Path doomed = setting.workFolder().resolve("former");
      Utils.delete(Files.move(folder, doomed, StandardCopyOption.ATOMIC_MOVE).toFile());
      LOG.info("Weir has a snapshot of {}, and has removed {}", setting, folder);
    }
  }
}
