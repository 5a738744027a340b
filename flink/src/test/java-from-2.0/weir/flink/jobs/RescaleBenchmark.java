package weir.flink.jobs;

import static org.apache.flink.util.Preconditions.checkState;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import weir.flink.Subtask;
import weir.flink.WeirOptions;

/** Restores a checkpoint of two subtasks into three, one after the other, from a local disk. */
final class RescaleBenchmark {
  private static final long STATE_BYTES = 1L << 30;
  private static final int VALUE_BYTES = 512;
  private static final long MEMORY_BYTES = 256L << 20;
  private static final int ROUNDS = 3;
  private static final ValueStateDescriptor<byte[]> STATE =
      new ValueStateDescriptor<>("state", byte[].class);

  private final Path folder;
  private final int keys;

  private RescaleBenchmark(Path folder, int keys) {
    this.folder = folder;
    this.keys = keys;
  }

  /** Arguments: a scratch folder, and the scale. */
  public static void main(String[] args) throws Exception {
    int keys = (int) (STATE_BYTES * Double.parseDouble(args[1]) / VALUE_BYTES);
    RescaleBenchmark benchmark = new RescaleBenchmark(Paths.get(args[0]), keys);
    Benchmark.print("%nrescale of %d MB from 2 to 3 subtasks: wall (CPU) seconds, best of %d%n",
        (long) keys * VALUE_BYTES >> 20, ROUNDS);

    Configuration weir = Backend.WEIR.configuration();
    KeyedStateHandle[] ours = benchmark.fill(weir);
    double linking = benchmark.restore("weir", weir, ours);
    Stream.of(ours).forEach(RescaleBenchmark::hidePaths);
    Configuration copies = new Configuration(weir).set(WeirOptions.DOWNLOAD_FIRST, true);
    double downloading = benchmark.restore("weir, no links", copies, ours);
    Configuration rocksdb = Backend.ROCKSDB.configuration();
    KeyedStateHandle[] checkpoint = benchmark.fill(rocksdb);
    double byDefault = benchmark.restore("rocksdb default", rocksdb, checkpoint);
    double movingIn = benchmark.restore("weir, moving in", weir, checkpoint);
    double joining = benchmark.restore("rocksdb default, on 1", rocksdb, checkpoint, 1)
        / benchmark.restore("weir, moving in, on 1", weir, checkpoint, 1);
    rocksdb.setString("state.backend.rocksdb.rescaling.use-delete-files-in-range", "true");
    double copying = benchmark.restore("rocksdb", rocksdb, checkpoint);
    rocksdb.setString("state.backend.rocksdb.use-ingest-db-restore-mode", "true");
    double ingesting = benchmark.restore("rocksdb ingest", rocksdb, checkpoint);
    double better = Math.min(copying, ingesting);
    Benchmark.print("Weir's speed over the better mode: %.2fx; with no links %.2fx%n",
        better / linking, better / downloading);
    Benchmark.print("Moving in, over RocksDB's default rescale: %.2fx; on one subtask %.2fx%n",
        byDefault / movingIn, joining);
    System.exit(0);
  }

  /** Makes Weir copy the files, as it must from another disk or from an object store. */
  private static void hidePaths(KeyedStateHandle checkpoint) {
    ((IncrementalKeyedStateHandle) checkpoint).getSharedStateHandles().forEach(file ->
        file.replaceHandle(new KeyGroupsStateHandle(
            new KeyGroupRangeOffsets(checkpoint.getKeyGroupRange()), file.getHandle())));
  }

  private Subtask open(Configuration config, int index, int parallelism, KeyedStateHandle... from)
      throws Exception {
    StateBackend type =
        StateBackendLoader.loadStateBackendFromConfig(config, getClass().getClassLoader(), null);
    return new Subtask.Builder(type, folder)
        .memory(MEMORY_BYTES).instance(index, parallelism).open(from);
  }

  private static byte[] valueOf(int key) {
    byte[] value = new byte[VALUE_BYTES];
    new SplittableRandom(key).nextBytes(value);
    return value;
  }

  private KeyedStateHandle[] fill(Configuration config) throws Exception {
    KeyedStateHandle[] checkpoint = new KeyedStateHandle[2];
    for (int index = 0; index < checkpoint.length; index++) {
      try (Subtask subtask = open(config, index, checkpoint.length)) {
        for (int key = 0; key < keys; key++) {
          if (subtask.owns("key" + key)) {
            subtask.state("key" + key, STATE).update(valueOf(key));
          }
        }
        checkpoint[index] = subtask.checkpoint(1);
      }
    }
    return checkpoint;
  }

  private double restore(String name, Configuration config, KeyedStateHandle[] checkpoint)
      throws Exception {
    return restore(name, config, checkpoint, 3);
  }

  private double restore(String name, Configuration config, KeyedStateHandle[] checkpoint,
      int parallelism) throws Exception {
    long bestNanos = Long.MAX_VALUE;
    long cpuMillis = 0;
    for (int round = 0; round < ROUNDS; round++) {
      long nanos = 0;
      long cpu = 0;
      for (int index = 0; index < parallelism; index++) {
        long start = System.nanoTime();
        Duration cpuBefore = JobRunner.cpuTime();
        try (Subtask subtask = open(config, index, parallelism, checkpoint)) {
          nanos += System.nanoTime() - start;
          cpu += JobRunner.cpuTime().minus(cpuBefore).toMillis();
          checkSample(subtask);
        }
      }
      if (nanos < bestNanos) {
        bestNanos = nanos;
        cpuMillis = cpu;
      }
    }
    Benchmark.print("%-21s %7.2f (%5.1f)%n", name, bestNanos / 1e9, cpuMillis / 1e3);
    return bestNanos / 1e9;
  }

  private void checkSample(Subtask subtask) throws Exception {
    for (int key = 0; key < keys; key += 997) {
      if (subtask.owns("key" + key)) {
        byte[] restored = subtask.state("key" + key, STATE).value();
        checkState(Arrays.equals(restored, valueOf(key)), "Key %s has the wrong value.", key);
      }
    }
  }
}
