package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Loads the native library, and those it needs, from the jar. */
final class Loader {
  private static boolean loaded;

  private Loader() {}

  /** Each class loader unpacks its own copy, because a JVM binds a library file to only one. */
  static synchronized void load(Path directory) throws IOException {
    if (loaded) {
      return;
    }
    List<String> names;
    try (InputStream list = open("files")) {
      names = List.of(new String(list.readAllBytes(), UTF_8).split("\n"));
    }
    Path folder = Files.createTempDirectory(Files.createDirectories(directory), "weir-lib-");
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
          + "kind of machine, and " + directory + " must not be mounted noexec.", e);
    } finally {
      // Failures are passed over, since a network file system keeps the files that are in use.
      names.forEach(name -> folder.resolve(name).toFile().delete());
      folder.toFile().delete();
    }
  }

  private static InputStream open(String name) throws IOException {
    InputStream resource = Loader.class.getResourceAsStream("native/" + name);
    if (resource == null) {
      throw new IOException("The jar lacks native/" + name + ". Build it with Weir's scripts.");
    }
    return resource;
  }
}
