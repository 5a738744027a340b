package weir.kafka.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** What a trial measures in its own process, and prints for {@link Benchmark}. */
final class Meter {
  static final String PREFIX = "measured ";

  private final long cpu = cpuNanos();
  private final long wall = System.nanoTime();

  /** Of all threads. */
  double cpuSeconds() {
    return (cpuNanos() - cpu) / 1e9;
  }

  double wallSeconds() {
    return (System.nanoTime() - wall) / 1e9;
  }

  static void report(String name, Object value) {
    System.out.println(PREFIX + name + " " + value);
  }

  /** A line of /proc/self/status, such as VmRSS. */
  static long statusNumber(String name) throws IOException {
    return Files.readAllLines(Paths.get("/proc/self/status")).stream()
        .filter(line -> line.startsWith(name + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }
}
