package weir.kafka.cluster;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JVM that this one starts, with the same class path, and that never outlives it. */
public final class Child implements AutoCloseable {
  public final Path log;
  private final Process process;

  /** The command has options for the JVM, and then a class that calls {@link #followParent}. */
  public Child(Path log, List<String> command) throws IOException {
    this.log = log;
    List<String> words = new ArrayList<>(List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:+UseSerialGC",
        "-XX:-UsePerfData", "-cp", System.getProperty("java.class.path")));
    words.addAll(command);
    process = new ProcessBuilder(words).redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile())).start();
  }

  /** The parent holds the other end of the standard input, which closes however the parent ends. */
  public static void followParent() {
    Thread watcher = new Thread(() -> {
      try {
        System.in.transferTo(OutputStream.nullOutputStream());
      } catch (IOException e) {
        e.printStackTrace();
      }
      Runtime.getRuntime().halt(1);
    }, "parent-watcher");
    watcher.setDaemon(true);
    watcher.start();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Sends SIGKILL, and waits for the end. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
