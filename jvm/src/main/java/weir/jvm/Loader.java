package weir.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * Loads a native library from the jar, once for each process.
 *
 * <p>A job that has Weir in its own jar brings a new class loader with each submission, and a JVM
 * binds the path of a library to only one of them. The dynamic linker goes by the file, though. So
 * the library is unpacked once, and each class loader loads a hard link of its own to that.
 *
 * <p>What a killed process had unpacked is removed by the next one that unpacks beside it.
 */
public final class Loader {
  private static final String PREFIX = "libweir-";
  private static final String LOCK = "lock";
  private static final Set<Class<?>> LOADED = new HashSet<>();
  private static final Set<FileChannel> HELD = new HashSet<>();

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
      boolean isDefault = directory.equals(Paths.get(System.getProperty("java.io.tmpdir")));
      throw new IOException("Cannot load Weir's native library. The jar must be built for this "
          + "kind of machine, and " + directory + " must not be mounted noexec."
          + (isDefault ? " If it is, start Java with -Djava.io.tmpdir=<another folder>." : ""), e);
    } finally {
      own.toFile().delete(); // A network file system keeps a file that is in use.
    }
  }

  /** A system property is the one place that all class loaders can see. */
  private static Path unpacked(Class<?> owner, String build, List<String> names, Path directory)
      throws IOException {
    String property = "weir.library." + build;
    synchronized (PREFIX) { // A literal is the same object for all of them too.
      String known = System.getProperty(property);
      if (known != null && Files.exists(Paths.get(known, names.get(0)))) {
        return Paths.get(known);
      }
      Path folder =
          Files.createTempDirectory(Files.createDirectories(directory), PREFIX).toAbsolutePath();
      folder.toFile().deleteOnExit();
      removeAbandonedBeside(folder);
      hold(folder);
      try {
        for (String name : names) {
          folder.resolve(name).toFile().deleteOnExit();
          try (InputStream library = open(owner, name)) {
            Files.copy(library, folder.resolve(name));
          }
        }
      } catch (IOException e) {
        remove(folder);
        throw new IOException("Cannot unpack Weir's native library in " + directory + ": " + e, e);
      }
      System.setProperty(property, folder.toString());
      return folder;
    }
  }

  /** The lock ends with the process. Its file gets a byte only once it is locked. */
  private static void hold(Path folder) {
    folder.resolve(LOCK).toFile().deleteOnExit();
    try {
      FileChannel lock = FileChannel.open(folder.resolve(LOCK), CREATE_NEW, WRITE);
      HELD.add(lock);
      lock.lock();
      lock.write(ByteBuffer.allocate(1));
    } catch (IOException e) {
      // A file system without locks keeps what a crash leaves.
    }
  }

  /** Leaves this process's other folders unopened, since closing a file drops its locks. */
  private static void removeAbandonedBeside(Path own) {
    for (File other : list(own.getParent(), name -> name.startsWith(PREFIX))) {
      if (!System.getProperties().contains(other.getPath())) {
        removeIfAbandoned(other.toPath(), own);
      }
    }
  }

  private static void removeIfAbandoned(Path folder, Path own) {
    try {
      if (Files.isDirectory(folder, NOFOLLOW_LINKS)
          && Files.getOwner(folder, NOFOLLOW_LINKS).equals(Files.getOwner(own))) {
        try (FileChannel lock = FileChannel.open(folder.resolve(LOCK), WRITE)) {
          if (lock.size() > 0 && lock.tryLock() != null) {
            remove(folder);
          }
        }
      }
    } catch (IOException | OverlappingFileLockException e) {
      // It is being made, or another process is removing it.
    }
  }

  /** The lock goes last, so that the next process can finish the job. */
  private static void remove(Path folder) {
    for (File file : list(folder, name -> !name.equals(LOCK))) {
      file.delete();
    }
    folder.resolve(LOCK).toFile().delete();
    folder.toFile().delete();
  }

  /** Empty if the folder has gone, or may only be written to. */
  private static File[] list(Path folder, Predicate<String> names) {
    File[] files = folder.toFile().listFiles((parent, name) -> names.test(name));
    return files == null ? new File[0] : files;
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
