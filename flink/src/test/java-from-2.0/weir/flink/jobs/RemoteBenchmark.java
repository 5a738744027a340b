package weir.flink.jobs;

import static org.apache.flink.core.execution.RecoveryClaimMode.CLAIM;
import static org.apache.flink.util.Preconditions.checkState;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.logging.LogManager;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;

/** One backend's row in a part whose checkpoints are in S3, where the AWS_* variables lead. */
final class RemoteBenchmark {
  private static final long RESCALED_BYTES = 2L << 30;
  private static final long RESCALED_RECORDS = 1_000_000;
  private static final int RESCALED_MEGABYTES_PER_SLOT = 256;
  private static final long SKEWED_BYTES = 1L << 30;
  private static final long SKEWED_RECORDS = 200_000;
  private static final int SKEWED_MEGABYTES_PER_SLOT = 32;

  private final Path folder;
  private final double scale;
  private final Backend backend;
  private final boolean async;
  private final String root = "s3://weir-test/flink-" + UUID.randomUUID();
  private final Map<String, String> options = new HashMap<>();

  private RemoteBenchmark(Path folder, double scale, Backend backend, boolean async) {
    this.folder = folder;
    this.scale = scale;
    this.backend = backend;
    this.async = async;
    options.put("execution.checkpointing.dir", root);
    // Flink's defaults, in proportion. The records of one batch could else fill a small disk.
    long batch = Math.max(1, Math.round(1000 * Math.min(1, scale)));
    options.put("execution.async-state.active-buffer-size", Long.toString(batch));
    options.put("execution.async-state.total-buffer-size", Long.toString(6 * batch));
  }

  /** Arguments: a scratch folder, the scale, the part, the backend, and whether to use State V2. */
  public static void main(String[] args) throws Exception {
    RemoteBenchmark benchmark = new RemoteBenchmark(Paths.get(args[0]), Double.parseDouble(args[1]),
        Backend.valueOf(args[3]), Boolean.parseBoolean(args[4]));
    benchmark.loadS3();
    if (Benchmark.Part.valueOf(args[2]) == Benchmark.Part.S3_RESCALE) {
      benchmark.rescale();
    } else {
      benchmark.outgrowTheDisk();
    }
    org.apache.flink.core.fs.Path files = new org.apache.flink.core.fs.Path(benchmark.root);
    files.getFileSystem().delete(files, true);
    System.exit(0);
  }

  static String heading(Benchmark.Part part, double scale) {
    return part == Benchmark.Part.S3_RESCALE
        ? String.format("%d MB from 2 to 3 subtasks from S3: seconds from the submission%n"
                + "%-14s %14s %14s", (long) (RESCALED_BYTES * scale) >> 20, "", "first record",
            (long) (RESCALED_RECORDS * scale) + " more")
        : String.format("%d MB in S3 and %d MB of disk, with skewed keys%n%-14s %14s %14s",
            (long) (SKEWED_BYTES * scale) >> 20, (long) (SKEWED_BYTES * scale) / 4 >> 20, "",
            "records/s", "peak disk MB");
  }

  /** The keys are fixed, and the only provider, so that nothing looks for others. */
  private void loadS3() {
    String endpoint = System.getenv("AWS_ENDPOINT_URL");
    checkState(endpoint != null && endpoint.matches("http://127\\.0\\.0\\.1:\\d+"),
        "This part needs the S3 server of scripts/with-s3.");
    Configuration config = Configuration.fromMap(Map.of(
        "s3.endpoint", endpoint,
        "s3.endpoint.region", System.getenv("AWS_REGION"),
        "s3.path.style.access", "true",
        "s3.access-key", System.getenv("AWS_ACCESS_KEY_ID"),
        "s3.secret-key", System.getenv("AWS_SECRET_ACCESS_KEY"),
        "s3.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "s3.buffer.dir", folder.resolve("uploads").toString(),
        // ForSt keeps a connection for each of its streams.
        "s3.connection.maximum", "1000"));
    LogManager.getLogManager().reset(); // The SDK warns of each file of settings that it lacks.
    FileSystem.initialize(config, PluginUtils.createPluginManagerFromRootFolder(config));
  }

  private int keysFor(long bytes) {
    return (int) (bytes * scale / CheckedJob.VALUE_BYTES);
  }

  private void rescale() throws Exception {
    CheckedJob job = new CheckedJob(keysFor(RESCALED_BYTES), false, async);
    try (CheckedCluster cluster =
        new CheckedCluster(job, backend, RESCALED_MEGABYTES_PER_SLOT, folder, options)) {
      cluster.run(2, job.keys, false, CLAIM);
      Progress run = cluster.run(3, 1 + (long) (RESCALED_RECORDS * scale), false, CLAIM);
      Benchmark.print("%14.2f %14.2f%n",
          run.secondsToFirst(), run.secondsToFirst() + run.secondsForRest());
    }
  }

  /** The time is that of two subtasks. On Weir three then go on, and fail once. */
  private void outgrowTheDisk() throws Exception {
    CheckedJob job = new CheckedJob(keysFor(SKEWED_BYTES), true, async);
    long records = (long) (SKEWED_RECORDS * scale);
    String diskPerSlot = (long) (SKEWED_BYTES * scale) / 4 / 2 + "b";
    options.put("state.backend.weir.local-disk", diskPerSlot);
    options.put("state.backend.forst.cache.size-based-limit", diskPerSlot);
    options.put("execution.checkpointing.interval", "1s");
    int megabytes = (int) Math.max(2, SKEWED_MEGABYTES_PER_SLOT * scale);
    try (CheckedCluster cluster = new CheckedCluster(job, backend, megabytes, folder, options)) {
      double seconds = cluster.run(2, job.keys + records, false, CLAIM).secondsForRest();
      Benchmark.print("%14.0f %14d%n", records / seconds, cluster.peakDiskBytes() >> 20);
      if (backend == Backend.WEIR) {
        cluster.run(3, records / 10, true, CLAIM);
      }
    }
  }
}
