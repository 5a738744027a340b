package weir.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.util.FileUtils;

/** Loads the library, and those it needs, from the jar. */
final class NativeLibrary {
  private static boolean loaded;

  private NativeLibrary() {}

  /** Each class loader unpacks its own copy, because a JVM binds a library file to only one. */
  static synchronized void load(Path workingDirectory) throws IOException {
    if (loaded) {
      return;
    }
    List<String> names;
    try (InputStream list = open("files")) {
      names = List.of(new String(list.readAllBytes(), UTF_8).split("\n"));
    }
    Path folder = Files.createTempDirectory(Files.createDirectories(workingDirectory), "weir-lib-");
    try {
      for (String name : names) {
        try (InputStream library = open(name)) {
          Files.copy(library, folder.resolve(name));
        }
      }
      System.load(folder.resolve(names.get(0)).toAbsolutePath().toString());
      loaded = true;
    } catch (UnsatisfiedLinkError e) {
      throw new IOException("Cannot load Weir's native library. The jar must be built for this "
          + "kind of machine, and " + workingDirectory + " must not be mounted noexec.", e);
    } finally {
      FileUtils.deleteDirectoryQuietly(folder.toFile());
    }
  }

  private static InputStream open(String name) throws IOException {
    InputStream resource = NativeLibrary.class.getResourceAsStream("native/" + name);
    if (resource == null) {
      throw new IOException("The jar lacks native/" + name + ". Use scripts/build-flink.");
    }
    return resource;
  }
}
