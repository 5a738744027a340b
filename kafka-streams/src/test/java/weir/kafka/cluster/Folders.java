package weir.kafka.cluster;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** Copies and damages the folders of tests. */
final class Folders {
  private Folders() {}

  static List<Path> files(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.filter(Files::isRegularFile).sorted().collect(Collectors.toList());
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  static Path largestFile(Path folder) throws IOException {
    return files(folder).stream().max(Comparator.comparing(file -> file.toFile().length()))
        .orElseThrow();
  }

  /** As it is at one moment, and so as a crash would leave it. */
  static void copy(Path from, Path to) {
    despiteWriters(() -> {
      List<Path> files;
      do {
        Utils.delete(to.toFile());
        files = files(from);
        for (Path file : files) {
          Path copy = to.resolve(from.relativize(file));
          Files.createDirectories(copy.getParent());
          Files.copy(file, copy);
        }
      } while (!files.equals(files(from)));
    });
  }

  static void flipByte(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length / 2] ^= 1;
    file.toFile().setWritable(true);
    Files.write(file, bytes, StandardOpenOption.WRITE);
  }

  static void cutFilesShort(Path folder) {
    despiteWriters(() -> {
      for (Path file : files(folder)) {
        file.toFile().setWritable(true);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
          channel.truncate(channel.size() / 10);
        }
      }
    });
  }

  static void replaceByFile(Path folder) {
    despiteWriters(() -> {
      Files.move(folder, folder.resolveSibling("aside-" + UUID.randomUUID()));
      Files.createFile(folder);
    });
  }

  private interface Step {
    void run() throws IOException;
  }

  /** A store makes and removes files in the background, and the step then starts over. */
  private static void despiteWriters(Step step) {
    assertDoesNotThrow(() -> Await.until("the folder is at rest", () -> {
      try {
        step.run();
        return true;
      } catch (NoSuchFileException | FileAlreadyExistsException e) {
        return false;
      }
    }));
  }
}
