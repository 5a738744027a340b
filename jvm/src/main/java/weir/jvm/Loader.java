package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Loads a native library from the jar, once for each process.
 *
 * <p>A job that has Weir in its own jar brings a new class loader with each submission, and a JVM
 * binds the path of a library to only one of them. The dynamic linker goes by the file, though. So
 * the library is unpacked once, and each class loader loads a hard link of its own to that.
 */
public final class Loader {
  private static final Set<Class<?>> LOADED = new HashSet<>();

  private Loader() {}

  /** The library lies in the folder "native" beside its owner, and is unpacked below the other. */
  public static synchronized void load(Class<?> owner, Path directory) throws IOException {
    if (LOADED.contains(owner)) {
      return;
    }
    List<String> lines;
    try (InputStream list = open(owner, "files")) {
      lines = List.of(new String(list.readAllBytes(), UTF_8).split("\n"));
    }
    List<String> names = lines.subList(1, lines.size());
    Path library = unpacked(owner, lines.get(0), names, directory).resolve(names.get(0));
    Path own = library.resolveSibling(UUID.randomUUID() + "-" + names.get(0));
    try {
      linkOrCopy(library, own);
      System.load(own.toString());
      LOADED.add(owner);
    } catch (UnsatisfiedLinkError e) {
      throw new IOException("Cannot load Weir's native library. The jar must be built for this "
          + "kind of machine, and " + library.getParent() + " must not be mounted noexec.", e);
    } finally {
      own.toFile().delete(); // A network file system keeps a file that is in use.
    }
  }

  /** A system property is the one place that all class loaders can see. */
  private static Path unpacked(Class<?> owner, String build, List<String> names, Path directory)
      throws IOException {
    String property = ("weir.library." + build).intern();
    synchronized (property) {
      String known = System.getProperty(property);
      if (known != null && Files.exists(Paths.get(known, names.get(0)))) {
        return Paths.get(known);
      }
      Path folder = Files.createTempDirectory(Files.createDirectories(directory), "libweir-")
          .toAbsolutePath();
      folder.toFile().deleteOnExit();
      for (String name : names) {
        folder.resolve(name).toFile().deleteOnExit();
        try (InputStream library = open(owner, name)) {
          Files.copy(library, folder.resolve(name));
        }
      }
      System.setProperty(property, folder.toString());
      return folder;
    }
  }

  private static void linkOrCopy(Path from, Path to) throws IOException {
    try {
      Files.createLink(to, from);
    } catch (IOException | UnsupportedOperationException e) {
      Files.copy(from, to);
    }
  }

  private static InputStream open(Class<?> owner, String name) throws IOException {
    InputStream resource = owner.getResourceAsStream("native/" + name);
    if (resource == null) {
      throw new IOException("The jar lacks native/" + name + ". Build it with Weir's scripts.");
    }
    return resource;
  }
}
