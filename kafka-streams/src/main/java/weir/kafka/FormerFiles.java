package weir.kafka;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.errors.ProcessorStateException;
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

  private Optional<Path> find() {
    String name = setting.layout.name;
    Path task = setting.taskFolder();
    Optional<Path> folder = setting.layout.kind == Layout.Kind.KEY_VALUE
        ? Optional.of(task.resolve("rocksdb").resolve(name))
        : Optional.of(task.resolve(name)).filter(unused -> !SHARED_FOLDERS.contains(name));
    return folder.filter(Files::isDirectory);
  }

  /** They are newer than any snapshot of Weir's, since no store opens beside them. */
  void checkThatNoneIsTheOnlyCopy() {
    if (setting.topic == null && !setting.isSurvey) {
      find().ifPresent(folder -> {
        throw new ProcessorStateException("Weir cannot take over " + setting + " from RocksDB, as "
            + "it has no changelog. Give it a supplier from Stores to keep it there, or delete "
            + folder + " to go on without what it holds.");
      });
    }
  }

  /** They stay unless Streams itself keeps the changelog, as they may be the only full copy. */
  void remove() {
    if (!setting.canBeRebuilt() || setting.logsToInput()) {
      return;
    }
    try {
      Optional<Path> folder = find();
      if (folder.isPresent()) {
        remove(folder.get());
      }
    } catch (IOException e) {
      LOG.warn("Weir could not remove the RocksDB files of {}: {}", setting, e.toString());
    }
  }

  /** All at once, since a crash must not leave a store with its offset but part of its data. */
  private void remove(Path folder) throws IOException {
    Path doomed = setting.workFolder().resolve("former");
    Utils.delete(Files.move(folder, doomed, StandardCopyOption.ATOMIC_MOVE).toFile());
    LOG.info("Weir has a snapshot of {}, and has removed {}", setting, folder);
  }
}
