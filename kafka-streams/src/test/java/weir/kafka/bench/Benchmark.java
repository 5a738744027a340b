package weir.kafka.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import weir.kafka.Topologies;
import weir.kafka.cluster.Broker;

/** Runs each trial for each contender, in a JVM of its own, and prints the figures side by side. */
public final class Benchmark {
  private static final long MEMORY = 256L << 20;
  private static final long SMALL_MEMORY = 32L << 20;
  private static final List<Contender> ON_DISK = List.of(Contender.WEIR, Contender.ROCKSDB);
  private static final List<Contender> ALL = List.of(Contender.values());

  private final Path folder;
  private final double scale;
  private final Predicate<String> isCase;
  private final Predicate<String> runs;

  private Benchmark(Path folder, double scale, Predicate<String> isCase, Predicate<String> runs) {
    this.folder = folder;
    this.scale = scale;
    this.isCase = isCase;
    this.runs = runs;
  }

  /** The arguments are a folder, a root for snapshots, and the script's options in their order. */
  public static void main(String[] arguments) throws Exception {
    Benchmark benchmark = new Benchmark(Paths.get(arguments[0]), Double.parseDouble(arguments[2]),
        among(arguments[4]), among(arguments[5]));
    Predicate<String> isPart = among(arguments[3]);
    if (isPart.test("fits")) {
      benchmark.stores("State that fits", MEMORY, 0.125, ALL);
    }
    if (isPart.test("spills")) {
      benchmark.stores("Ten times the memory", SMALL_MEMORY, 10, ON_DISK);
    }
    if (isPart.test("crowd")) {
      benchmark.crowd();
    }
    if (isPart.test("topologies")) {
      benchmark.topologies();
    }
    if (isPart.test("move")) {
      benchmark.move(arguments[1]);
    }
  }

  private static Predicate<String> among(String list) {
    return name -> list.equals("all") || List.of(list.split(",")).contains(name);
  }

  private void stores(String title, long fullMemory, double share, List<Contender> contenders)
      throws Exception {
    long memory = (long) (fullMemory * scale);
    printHead(title + ", ns of CPU");
    for (String kind : Workload.KINDS) {
      if (isCase.test(kind)) {
        int entries = (int) (share * memory / Workload.ENTRY_BYTES);
        Results results = run(StoreTrial.class, contenders, memory, kind, entries);
        Stream.of("write", "read", "update").forEach(op -> results.print(kind + ", " + op, op));
      }
    }
  }

  private void crowd() throws Exception {
    long memory = (long) (MEMORY * scale);
    printHead("200 stores on " + (memory >> 20) + " MiB");
    Results results = run(CrowdTrial.class, ON_DISK, memory);
    results.print("more resident memory, MiB", "resident");
    results.print("more threads", "threads");
    results.print("CPU, s", "cpu");
  }

  private void topologies() throws Exception {
    int records = (int) (200_000 * scale);
    try (Broker broker = new Broker(folder.resolve("topologies"))) {
      Topics.create(broker.bootstrapServers(), "left", "right", "output");
      Topics.fillLeftAndRight(broker.bootstrapServers(), records);
      printHead("Topologies, microseconds a record");
      for (Topologies topology : Topologies.values()) {
        String name = topology.name().toLowerCase(Locale.ROOT).replace('_', '-');
        if (isCase.test(name)) {
          Results results =
              run(TopologyTrial.class, ALL, MEMORY, broker.bootstrapServers(), topology, records);
          results.print(name, "wall");
          results.print(name + ", CPU", "cpu");
        }
      }
    }
  }

  private void move(String root) throws Exception {
    int records = (int) (1e9 * scale / Workload.ENTRY_BYTES);
    try (Broker broker = new Broker(folder.resolve("move"))) {
      Topics.create(broker.bootstrapServers(), "table");
      Topics.fillTable(broker.bootstrapServers(), records);
      printHead("A task moves to an empty folder, s");
      Results results = run(MoveTrial.class, ALL, MEMORY, broker.bootstrapServers(), root, records);
      results.print("until it answers", "wall");
      results.print("and 1,000 reads", "probed");
    }
  }

  private static void printHead(String title) {
    System.out.printf("%n%-40s %10s %10s %10s %14s%n", title, "Weir", "RocksDB", "in memory",
        "RocksDB/Weir");
  }

  private static final class Results {
    final Map<Contender, Map<String, String>> figures = new EnumMap<>(Contender.class);

    void print(String label, String name) {
      Function<Contender, Double> of = contender -> figures.containsKey(contender)
          ? Double.parseDouble(figures.get(contender).get(name))
          : Double.NaN;
      System.out.println(String.format(Locale.ROOT, "  %-38s %10.1f %10.1f %10.1f %13.2fx", label,
          of.apply(Contender.WEIR), of.apply(Contender.ROCKSDB), of.apply(Contender.MEMORY),
          of.apply(Contender.ROCKSDB) / of.apply(Contender.WEIR)).replace("NaN", "  -"));
    }
  }

  private Results run(Class<?> trial, List<Contender> contenders, Object... arguments)
      throws Exception {
    Results results = new Results();
    for (Contender contender : contenders) {
      if (runs.test(contender.name().toLowerCase(Locale.ROOT))) {
        results.figures.put(contender, run(trial, contender, arguments));
      }
    }
    for (String name : List.of("checksum", "checksum-of-all")) {
      if (results.figures.values().stream().map(of -> of.get(name)).filter(Objects::nonNull)
          .distinct().count() > 1) {
        throw new IllegalStateException("The contenders disagree: " + results.figures);
      }
    }
    return results;
  }

  private Map<String, String> run(Class<?> trial, Contender contender, Object... arguments)
      throws Exception {
    Path work = folder.resolve("trial");
    // A heap of fixed, touched pages leaves native memory as all that grows.
    String heap = contender == Contender.MEMORY ? "5g" : "1g";
    List<String> command = new ArrayList<>(List.of(
        ProcessHandle.current().info().command().orElseThrow(), "-Xms" + heap, "-Xmx" + heap,
        "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-Dlog.level=error", "-cp",
        System.getProperty("java.class.path"), trial.getName(), work.toString(), contender.name()));
    Stream.of(arguments).forEach(argument -> command.add(argument.toString()));
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException(trial.getSimpleName() + " failed for " + contender);
    }
    Utils.delete(work.toFile());
    return output.lines().filter(line -> line.startsWith(Meter.PREFIX)).map(line -> line.split(" "))
        .collect(Collectors.toMap(words -> words[1], words -> words[2]));
  }
}
