package weir.flink.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.flink.Exports.tool;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointWriter;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tool on file-merged checkpoints, and on savepoints that the State Processor API rewrote. */
class OtherFormsTest {
  private static final int KEYS = 12;
  private static final CountDownLatch STORED = new CountDownLatch(2 * KEYS);

  @TempDir private static Path folder;
  private static Configuration config;
  private static MiniCluster cluster;
  private static Path job;
  private static Path canonical;
  private static Path ownFormat;

  @BeforeAll
  static void runJob() throws Exception {
    config = Backend.WEIR.configuration();
    config.addAll(Backend.onLoopback());
    config.addAll(Configuration.fromMap(Map.of(
        "rest.bind-port", "0",
        "parallelism.default", "2",
        "pipeline.max-parallelism", "8",
        "execution.checkpointing.dir", folder.toUri().toString(),
        "execution.checkpointing.interval", "1h",
        "execution.checkpointing.data-inline-threshold", "0",
        "execution.checkpointing.file-merging.enabled", "true",
        "execution.checkpointing.file-merging.across-checkpoint-boundary", "true",
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION")));
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(config).setNumSlotsPerTaskManager(2).build());
    cluster.start();

    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    DataStream<Long> numbers = env.fromSequence(0, Long.MAX_VALUE - 1).setParallelism(1)
        .uid("source").filter(OtherFormsTest::isEvent).setParallelism(1);
    numbers.keyBy(number -> number, Types.LONG).process(new Store()).uid("store")
        .sinkTo(new DiscardingSink<>());
    numbers.keyBy(number -> number, Types.LONG).process(new Store()).name("Has no uid")
        .sinkTo(new DiscardingSink<>());
    JobID id = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
    CommonTestUtils.waitForAllTaskRunning(cluster, id, false);
    STORED.await();
    cluster.triggerCheckpoint(id).get();
    canonical = savepoint(id, SavepointFormatType.CANONICAL);
    ownFormat = savepoint(id, SavepointFormatType.NATIVE);
    cluster.triggerCheckpoint(id).get();
    cluster.cancelJob(id).get();
    cluster.requestJobResult(id).get();
    job = folder.resolve(id.toString());
  }

  @AfterAll
  static void stopCluster() {
    cluster.closeAsync().join();
  }

  @Test
  void everyCommandReadsTheNewestMergedCheckpointOfAJob() throws Exception {
    assertThat(keyed(job)).hasSize(2 * 3 * KEYS).isEqualTo(keyed(canonical));
    assertThat(tool("verify", job)).contains("/chk-", "every checksum matches");
    assertThat(tool("inspect", job, "--keys")).contains("(Has no uid)", "12 live keys");
    assertThat(tool("query", job, "--operator", "Has no uid", "--state", "square", "--where",
        "value > 100", "--format", "csv")).endsWith(",11,121\n");
    assertThat(tool("diff", canonical, job, "--json")).doesNotContain("\"key\"");

    Path exported = folder.resolve("exported");
    tool("export", newestCheckpoint(), "--to", exported, "--format", "flink-canonical");
    assertThat(keyed(exported)).isEqualTo(keyed(canonical));
  }

  @Test
  void everyCommandReadsARewrittenCanonicalSavepoint() throws Exception {
    Path rewritten = withOperatorAdded(canonical, "of-canonical");
    assertReadable(rewritten);
    assertThat(tool("inspect", rewritten, "--keys")).contains("'added'", "3 live keys");
  }

  /** The API copies only Flink's own files, so the job's must be put beside them. */
  @Test
  void aRewrittenNativeSavepointHasBothFormats() throws Exception {
    Path rewritten = withOperatorAdded(ownFormat, "of-native");
    assertThatThrownBy(() -> tool("verify", rewritten)).hasMessageContaining("No such file");
    for (Path file : filesOf(ownFormat)) {
      if (!Files.exists(rewritten.resolve(file.getFileName()))) {
        Files.copy(file, rewritten.resolve(file.getFileName()));
      }
    }
    assertReadable(rewritten);
    Path exported = folder.resolve("of-both");
    tool("export", rewritten, "--to", exported, "--format", "flink-canonical");
    assertThat(keyed(exported)).isEqualTo(keyed(rewritten));
  }

  @Test
  void aRewrittenCheckpointNamesTheFilesOfItsJob() throws Exception {
    Path rewritten = withOperatorAdded(newestCheckpoint(), "of-checkpoint");
    assertThatThrownBy(() -> tool("dump", rewritten)).hasMessageContaining("add --follow-paths");
    assertThat(tool("dump", rewritten, "--follow-paths", "--where", "key>=0", "--count"))
        .isEqualTo(2 * 3 * KEYS + 3 + "\n");
    tool("verify", rewritten, "--follow-paths");
  }

  private static void assertReadable(Path rewritten) throws Exception {
    assertThat(keyed(rewritten)).containsAll(keyed(canonical)).hasSize(2 * 3 * KEYS + 3);
    assertThat(tool("query", rewritten, "--operator", "added", "--key", 3)).endsWith(":27}\n");
    assertThat(tool("diff", canonical, rewritten)).contains("+ added cube key=2");
    assertThat(tool("verify", rewritten)).contains("nothing is missing or malformed");
  }

  private static Path withOperatorAdded(Path old, String name) throws Exception {
    Configuration batch = new Configuration(config);
    batch.removeKey("execution.checkpointing.interval");
    batch.removeKey("execution.checkpointing.file-merging.enabled");
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(batch);
    SavepointWriter.fromExistingSavepoint(env, old.toUri().toString())
        .withOperator(OperatorIdentifier.forUid("added"),
            OperatorTransformation.bootstrapWith(env.fromData(1L, 2L, 3L))
                .keyBy(number -> number, Types.LONG).transform(new Bootstrap()))
        .write(folder.resolve(name).toUri().toString());
    cluster.executeJobBlocking(env.getStreamGraph().getJobGraph());
    return folder.resolve(name);
  }

  private static Path savepoint(JobID id, SavepointFormatType format) throws Exception {
    return Paths.get(
        URI.create(cluster.triggerSavepoint(id, folder.toString(), false, format).get()));
  }

  private static Path newestCheckpoint() throws Exception {
    return filesOf(job).stream().filter(path -> Files.exists(path.resolve("_metadata")))
        .max(Comparator.naturalOrder()).orElseThrow();
  }

  private static List<Path> filesOf(Path parent) throws Exception {
    try (Stream<Path> files = Files.list(parent)) {
      return files.collect(Collectors.toList());
    }
  }

  private static List<String> keyed(Path snapshot) throws Exception {
    return tool("dump", snapshot).lines().filter(line -> line.contains("key_group")).sorted()
        .collect(Collectors.toList());
  }

  private static boolean isEvent(long number) throws InterruptedException {
    Thread.sleep(10);
    return number < KEYS;
  }

  private static final class Store extends KeyedProcessFunction<Long, Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Long number, Context context, Collector<Long> out) throws Exception {
      getRuntimeContext().getState(new ValueStateDescriptor<>("square", Types.LONG))
          .update(number * number);
      getRuntimeContext().getListState(new ListStateDescriptor<>("list", Types.STRING))
          .add("n" + number);
      context.timerService().registerEventTimeTimer(number);
      STORED.countDown();
    }
  }

  private static final class Bootstrap extends KeyedStateBootstrapFunction<Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Long number, Context context) throws Exception {
      getRuntimeContext().getState(new ValueStateDescriptor<>("cube", Types.LONG))
          .update(number * number * number);
    }
  }
}
