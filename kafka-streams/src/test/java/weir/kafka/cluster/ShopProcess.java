package weir.kafka.cluster;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A process that runs the {@link Shop}, and what it has reported. */
final class ShopProcess implements AutoCloseable {
  private final Child child;

  ShopProcess(Path folder, Properties settings) throws IOException {
    Path file = Files.createDirectories(folder).resolve("shop.properties");
    try (Writer writer = Files.newBufferedWriter(file)) {
      settings.store(writer, null);
    }
    child = new Child(folder.resolve("shop.log"),
        List.of("-Xmx384m", "-XX:TieredStopAtLevel=1", Shop.class.getName(), file.toString()));
  }

  void checkAlive() {
    if (!child.isAlive()) {
      throw new IllegalStateException("A process has ended by itself. See " + child.log);
    }
  }

  List<Integer> partitions() throws IOException {
    List<Integer> status = status();
    return status.subList(1, status.size());
  }

  /** Of the store that has made the fewest. */
  int uploads() throws IOException {
    return status().get(0);
  }

  private List<Integer> status() throws IOException {
    List<List<String>> lines = lines(Shop.OWNS);
    return lines.isEmpty()
        ? List.of(0)
        : lines.get(lines.size() - 1).stream().map(Integer::valueOf).collect(Collectors.toList());
  }

  /** By store, the figure in its last line of that kind. */
  Map<String, Long> byStore(String kind, int partition) throws IOException {
    Map<String, Long> figures = new TreeMap<>();
    lines(kind).stream().filter(words -> Integer.parseInt(words.get(0)) == partition)
        .forEach(words -> figures.put(words.get(1), Long.valueOf(words.get(2))));
    return figures;
  }

  boolean hasStartedFromSnapshot(String store, int partition) throws IOException {
    return Files.readString(child.log)
        .contains("Weir starts store " + store + " of task 0_" + partition + " from ");
  }

  /** The words that follow the first, of the lines that are complete. */
  private List<List<String>> lines(String kind) throws IOException {
    String log = Files.readString(child.log);
    return log.substring(0, log.lastIndexOf('\n') + 1).lines()
        .filter(line -> line.startsWith(kind + " "))
        .map(line -> List.of(line.substring(kind.length() + 1).split(" ")))
        .collect(Collectors.toList());
  }

  /** With SIGKILL. */
  void kill() {
    child.close();
  }

  @Override
  public void close() {
    kill();
  }
}
