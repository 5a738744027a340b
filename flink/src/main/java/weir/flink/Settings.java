package weir.flink;

import static weir.flink.WeirOptions.DEADLINE;
import static weir.flink.WeirOptions.DOWNLOAD_FIRST;
import static weir.flink.WeirOptions.FIXED_MEMORY;
import static weir.flink.WeirOptions.LOCAL_DIRECTORIES;
import static weir.flink.WeirOptions.LOCAL_DISK;
import static weir.flink.WeirOptions.THREADS;

import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;

/** The values of {@link WeirOptions}, and Flink's own options for state. */
final class Settings implements Serializable {
  static final Settings DEFAULTS = new Settings(new Configuration());

  private static final long serialVersionUID = 2L;
  private static final String PREFIX = "state.backend.weir.";
  private static final int MOST_THREADS = 1024;

  final Configuration config;

  private Settings(Configuration config) {
    this.config = config;
  }

  /** What {@code more} sets prevails. */
  Settings with(ReadableConfig more) {
    Settings next = new Settings(new Configuration(config));
    more.toMap().forEach((key, value) -> {
      if (key.startsWith("state.")) {
        next.config.setString(key, value);
      }
    });
    next.check();
    return next;
  }

  private void check() {
    List<String> known = Stream
        .of(LOCAL_DIRECTORIES, LOCAL_DISK, THREADS, FIXED_MEMORY, DEADLINE, DOWNLOAD_FIRST)
        .map(ConfigOption::key).collect(Collectors.toList());
    for (String key : config.keySet()) {
      require(!key.startsWith(PREFIX) || known.contains(key), key,
          "is no option of Weir's, which has " + String.join(", ", known));
    }
    for (ConfigOption<MemorySize> size : List.of(LOCAL_DISK, FIXED_MEMORY)) {
      config.getOptional(size).ifPresent(value -> require(value.getMebiBytes() >= 1, size.key(),
          "is " + value + ", and must be at least 1 mb"));
    }
    require(deadline().compareTo(Duration.ofDays(365)) <= 0 && deadline().toMillis() >= 1,
        DEADLINE.key(), "must be from 1 ms to a year");
    threads().ifPresent(count -> require(count >= 2 && count <= MOST_THREADS, THREADS.key(),
        "is " + count + ", and must be from 2 to " + MOST_THREADS));
    require(!config.getOptional(DOWNLOAD_FIRST).orElse(false) || localDisk().isEmpty(),
        DOWNLOAD_FIRST.key(), "cannot be set along with " + LOCAL_DISK.key()
            + ", since state that outgrows the disk could not be restored");
    directories();
  }

  private static void require(boolean condition, String key, String otherwise) {
    if (!condition) {
      throw new IllegalConfigurationException(key + " " + otherwise + ".");
    }
  }

  /** Empty unless they are set. */
  List<Path> directories() {
    return config.getOptional(LOCAL_DIRECTORIES).map(WorkingDirectories::parse).orElse(List.of());
  }

  Optional<MemorySize> localDisk() {
    return config.getOptional(LOCAL_DISK);
  }

  Optional<MemorySize> fixedMemory() {
    return config.getOptional(FIXED_MEMORY);
  }

  Optional<Integer> threads() {
    return config.getOptional(THREADS);
  }

  Duration deadline() {
    return config.get(DEADLINE);
  }

  /** Empty if it depends on the files. On a limited disk, those that were fetched could not go. */
  Optional<Boolean> downloadsFirst() {
    return localDisk().isPresent() ? Optional.of(false) : config.getOptional(DOWNLOAD_FIRST);
  }
}
