package weir.kafka.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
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
  static void copy(Path from, Path to) throws Exception {
    Await.until(from + " is at rest", () -> {
      Utils.delete(to.toFile());
      try {
        List<Path> files = files(from);
        for (Path file : files) {
          Path copy = to.resolve(from.relativize(file));
          Files.createDirectories(copy.getParent());
          Files.copy(file, copy);
        }
        return files.equals(files(from));
      } catch (NoSuchFileException e) {
        return false;
      }
    });
  }

  static void flipByte(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length / 2] ^= 1;
    file.toFile().setWritable(true);
    Files.write(file, bytes, StandardOpenOption.WRITE);
  }

  static void cutFilesShort(Path folder) {
    try {
      for (Path file : files(folder)) {
        file.toFile().setWritable(true);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
          channel.truncate(channel.size() / 10);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The folder goes aside, to the place that is returned. */
  static Path replaceByFile(Path folder) {
    try {
      Path aside = Files.move(folder, folder.resolveSibling(folder.getFileName() + "-aside"));
      Files.createFile(folder);
      return aside;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
