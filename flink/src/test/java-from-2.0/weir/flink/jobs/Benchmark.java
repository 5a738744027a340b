package weir.flink.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.util.Preconditions.checkState;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/** Runs the same jobs on each backend, and compares them. See scripts/bench-flink. */
final class Benchmark {
  private static final int RESIDENT_MEGABYTES = 512;
  private static final int SMALL_MEGABYTES = 16;
  private static final double WARM_UP_SHARE = 0.1;
  private static final double WARM_UP_SECONDS = 2;
  private static final List<String> JVM_OPTIONS =
      List.of("-Xms1500m", "-Xmx1500m", "-XX:+AlwaysPreTouch", "-XX:+UseParallelGC");

  private final Path folder;
  private final String scale;
  private final String jobNames;
  private final List<Backend> backends;
  private boolean agreed = true;

  private Benchmark(Path folder, String scale, String jobs, String backends) {
    this.folder = folder;
    this.scale = scale;
    this.jobNames = jobs;
    this.backends = choose(List.of(Backend.values()), backends);
  }

  /** Arguments: a scratch folder, the scale, and lists of parts, jobs and backends, or "all". */
  public static void main(String[] args) throws Exception {
    Benchmark benchmark = new Benchmark(Paths.get(args[0]), args[1], args[3], args[4]);
    for (Part part : choose(List.of(Part.values()), args[2])) {
      if (part == Part.RESCALE) {
        benchmark.inNewJvm(RescaleBenchmark.class).forEach(System.out::println);
      } else if (part == Part.S3_RESCALE || part == Part.S3_SKEWED) {
        benchmark.compareOnS3(part);
      } else {
        benchmark.compare(part);
      }
    }
    System.out.println(benchmark.agreed ? "All results agree." : "RESULTS DIFFER.");
    System.exit(benchmark.agreed ? 0 : 1);
  }

  enum Part {
    RESIDENT, LARGE, AUCTIONS, AUCTIONS_MINI_BATCH, RESCALE, S3_RESCALE, S3_SKEWED;

    boolean hasAuctions() {
      return this == AUCTIONS || this == AUCTIONS_MINI_BATCH;
    }

    /** Those of the named jobs and queries that belong here. */
    List<Enum<?>> jobsAmong(String names) {
      List<Enum<?>> all = new ArrayList<>(List.of(Job.values()));
      all.addAll(List.of(AuctionQuery.values()));
      return choose(all, names).stream()
          .filter(job -> job instanceof AuctionQuery == hasAuctions()).collect(Collectors.toList());
    }
  }

  private static <E extends Enum<?>> List<E> choose(List<E> all, String names) {
    return names.equals("all") ? all : Stream.of(names.split(","))
        .map(name -> all.stream().filter(one -> nameOf(one).equals(name)).findAny().orElseThrow(
            () -> new IllegalArgumentException("'" + name + "' is none of "
                + all.stream().map(Benchmark::nameOf).collect(Collectors.joining(", ")))))
        .collect(Collectors.toList());
  }

  private static String nameOf(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private void compare(Part part) throws Exception {
    Map<Backend, List<JobRunner.Measurement>> runs = new EnumMap<>(Backend.class);
    List<Enum<?>> jobs = part.jobsAmong(jobNames);
    if (jobs.isEmpty()) {
      return;
    }
    for (Backend backend : backends) {
      if (part == Part.RESIDENT || backend == Backend.WEIR || backend == Backend.ROCKSDB) {
        runs.put(backend, inNewJvm(OneBackend.class, part.name(), backend.name(), jobNames)
            .stream().map(JobRunner.Measurement::parse).collect(Collectors.toList()));
      }
    }
    print("%n%s, %d MB of managed memory: wall (CPU) seconds%n%-14s %10s", nameOf(part),
        megabytes(part, Double.parseDouble(scale)), "job", "checkpoint");
    runs.keySet().forEach(backend -> print(" %15s", nameOf(backend)));
    for (int job = 0; job < jobs.size(); job++) {
      print("%n%-14s", nameOf(jobs.get(job)));
      printTimes(job, runs.values());
    }
    print("%n");
    List<JobRunner.Measurement> weir = runs.remove(Backend.WEIR);
    if (weir != null) {
      runs.forEach((peer, theirs) -> {
        printRatios(nameOf(peer) + ", wall", jobs, theirs, weir, run -> run.seconds);
        printRatios(nameOf(peer) + ", CPU", jobs, theirs, weir, run -> run.cpuSeconds);
      });
    }
  }

  /** ForSt is made for State V2, and RocksDB lacks it. Each job checks its own results. */
  private void compareOnS3(Part part) throws Exception {
    print("%n%s%n", RemoteBenchmark.heading(part, Double.parseDouble(scale)));
    for (Backend backend : backends) {
      if (backend == Backend.WEIR || backend == Backend.ROCKSDB && part == Part.S3_RESCALE) {
        runOnS3(part, backend, false);
      }
      if (backend == Backend.WEIR || backend == Backend.FORST) {
        runOnS3(part, backend, true);
      }
    }
  }

  private void runOnS3(Part part, Backend backend, boolean async) throws Exception {
    List<String> lines =
        inNewJvm(RemoteBenchmark.class, part.name(), backend.name(), Boolean.toString(async));
    print("%-14s %s%n", nameOf(backend) + (async ? ", V2" : ""), lines.get(lines.size() - 1));
  }

  private void printTimes(int job, Collection<List<JobRunner.Measurement>> runs) {
    List<JobRunner.Measurement> row =
        runs.stream().map(all -> all.get(job)).collect(Collectors.toList());
    long largest = row.stream().mapToLong(run -> run.largestCheckpoint).max().orElse(0);
    print(" %7d MB", largest >> 20);
    row.forEach(run -> print(" %7.2f (%5.1f)", run.seconds, run.cpuSeconds));
    if (row.stream().map(run -> run.digest).distinct().count() > 1) {
      agreed = false;
      print("  results differ");
    }
  }

  private void printRatios(String title, List<Enum<?>> jobs, List<JobRunner.Measurement> theirs,
      List<JobRunner.Measurement> weir, Function<JobRunner.Measurement, Double> time) {
    print("Weir's speed over %s:", title);
    List<Double> averaged = new ArrayList<>();
    for (int job = 0; job < jobs.size(); job++) {
      double ratio = time.apply(theirs.get(job)) / time.apply(weir.get(job));
      print(" %s %.2fx", nameOf(jobs.get(job)), ratio);
      if (jobs.get(job) instanceof AuctionQuery || ((Job) jobs.get(job)).hasWindows()) {
        averaged.add(ratio);
      }
    }
    String of = jobs.get(0) instanceof AuctionQuery ? "queries" : "windows";
    averaged.stream().mapToDouble(Math::log).average()
        .ifPresent(mean -> print("; geometric mean of %s %.2fx", of, Math.exp(mean)));
    print("%n");
  }

  /** Returns the lines that it prints. */
  private List<String> inNewJvm(Class<?> main, String... arguments) throws Exception {
    Path scratch = Files.createTempDirectory(folder, "run-");
    String[] all = Stream.concat(Stream.of(scratch.toString(), scale), Stream.of(arguments))
        .toArray(String[]::new);
    Process process = Processes.start(
        Processes.java(JVM_OPTIONS, main, all).redirectError(ProcessBuilder.Redirect.INHERIT));
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    checkState(process.waitFor() == 0, "The run of %s failed.", List.of(arguments));
    FileUtils.deleteDirectory(scratch.toFile());
    return output.lines().collect(Collectors.toList());
  }

  private static int megabytes(Part part, double scale) {
    if (part.hasAuctions()) {
      return SMALL_MEGABYTES; // SQL's windows need some of it for their buffers.
    }
    return part == Part.RESIDENT
        ? RESIDENT_MEGABYTES
        : (int) Math.max(4, Math.round(SMALL_MEGABYTES * scale));
  }

  static void print(String format, Object... values) {
    System.out.printf(Locale.ROOT, format, values);
  }

  /** Prints a measurement for each job. Short runs before each let the JVM compile it. */
  static final class OneBackend {
    private OneBackend() {}

    public static void main(String[] args) throws Exception {
      double scale = Double.parseDouble(args[1]);
      Part part = Part.valueOf(args[2]);
      // A whole index does not stay in a small cache, and RocksDB would unpack it for each read.
      Map<String, String> options = Map.of(
          "state.backend.rocksdb.memory.partitioned-index-filters",
          Boolean.toString(part != Part.RESIDENT));
      try (JobRunner runner = new JobRunner(
          Backend.valueOf(args[3]), megabytes(part, scale), Paths.get(args[0]), options)) {
        for (Enum<?> job : part.jobsAmong(args[4])) {
          for (double spent = 0; spent < WARM_UP_SECONDS * Math.min(scale, 1); ) {
            spent += run(runner, part, job, scale * WARM_UP_SHARE).seconds;
          }
          System.gc();
          System.out.println(run(runner, part, job, scale));
        }
      }
      System.exit(0);
    }

    private static JobRunner.Measurement run(JobRunner runner, Part part, Enum<?> job, double scale)
        throws Exception {
      if (job instanceof AuctionQuery) {
        AuctionQuery query = (AuctionQuery) job;
        long events = Math.max(1, Math.round(query.events() * scale));
        return runner.run(env -> query.changelog(env, events, part == Part.AUCTIONS_MINI_BATCH));
      }
      Job streaming = (Job) job;
      Workload workload = part == Part.RESIDENT ? streaming.resident : streaming.large;
      return runner.run(streaming, workload.scaled(scale));
    }
  }
}
