package weir.kafka.cluster;

import static org.apache.kafka.common.IsolationLevel.READ_COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.assignment.assignors.StickyTaskAssignor;
import weir.kafka.WeirConfig;
import weir.kafka.WeirStoreSuppliers;

/**
 * An application of one task that counts by key, with its input and a model of its output. Each
 * input record says what its key's count must become, and so shows a lost or doubled update.
 */
final class Application implements AutoCloseable {
  final String id = "app" + UUID.randomUUID().toString().substring(0, 8);
  /** Unique, so that the log's lines can be told from those of other tests. */
  final String store = id + "-counts";
  final TopicPartition input = new TopicPartition(id + "-in", 0);
  final TopicPartition output = new TopicPartition(id + "-out", 0);
  final TopicPartition changelog = new TopicPartition(id + "-" + store + "-changelog", 0);
  final Path folder;
  /** For the instances that start from now on. */
  final Properties settings = new Properties();
  Consumer<StreamsBuilder> topology = this::count;
  int keys = 100;
  /** How many random bytes go with each record into the store. */
  int padding;

  private final Topics topics;
  private final List<Instance> instances = new ArrayList<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private final List<KeyValue<String, String>> expected = new ArrayList<>();
  private final Random random = new Random(1);
  private boolean isExactlyOnce;

  Application(Topics topics, Path folder) throws Exception {
    this.topics = topics;
    this.folder = folder;
    Log.listen();
    topics.create(input.topic(), 1, Map.of());
    topics.create(output.topic(), 1, Map.of());
    settings.putAll(Map.of("bootstrap.servers", topics.bootstrapServers, "application.id", id,
        "default.key.serde", Serdes.StringSerde.class, "default.value.serde",
        Serdes.StringSerde.class, "statestore.cache.max.bytes", 0, "commit.interval.ms", 100,
        "heartbeat.interval.ms", 300, "producer.transaction.timeout.ms", 120_000,
        "enable.metrics.push", false));
    settings.putAll(Map.of("dsl.store.suppliers.class", WeirStoreSuppliers.class,
        WeirConfig.MEMORY, "256m", WeirConfig.SNAPSHOT_INTERVAL_MS, 200));
  }

  void use(Guarantee guarantee) {
    isExactlyOnce = guarantee != Guarantee.AT_LEAST_ONCE;
    settings.put("processing.guarantee", isExactlyOnce ? "exactly_once_v2" : "at_least_once");
    settings.put("enable.transactional.statestores", guarantee == Guarantee.TRANSACTIONAL_STORES);
  }

  /** The first instance keeps the task while it runs, and a second has the standby. */
  void keepAStandby() {
    settings.put("num.standby.replicas", 1);
    settings.put("task.assignor.class", StickyTaskAssignor.class.getName());
  }

  /** Returns the store's root there. */
  Path keepSnapshotsIn(Path place) {
    settings.put(WeirConfig.SNAPSHOTS, place.toString());
    return place.resolve(id).resolve(store).resolve("0");
  }

  /** Stored values have the count, and then the last input, if none before that was lost. */
  void count(StreamsBuilder builder) {
    builder.<String, String>stream(input.topic()).groupByKey()
        .aggregate(() -> "0 0 ", (key, record, state) -> {
          String[] parts = state.split(" ", 2);
          boolean follows = number(record) <= number(parts[1]) + 1;
          return (number(state) + 1) + " " + (follows ? record : parts[1]);
        }, Materialized.as(store))
        .toStream().mapValues(state -> number(state) + " " + number(state.split(" ", 2)[1]))
        .to(output.topic());
  }

  /** The store's changelog is then the input topic. */
  void keepInputAsTable() {
    settings.put("topology.optimization", "all");
    topology = builder -> builder.<String, String>table(input.topic(), Materialized.as(store))
        .toStream().to(output.topic());
  }

  /** For a test that has taken the application's state away. */
  void forgetCounts() {
    counts.clear();
  }

  /** The one with which the text starts. */
  static int number(String text) {
    return Integer.parseInt(text.substring(0, text.indexOf(' ')));
  }

  Path taskFolder(String machine) {
    return folder.resolve(machine).resolve(id).resolve("0_0");
  }

  Path storeFolder(String machine) {
    return taskFolder(machine).resolve("weir").resolve(store);
  }

  /** An instance with the machine's state.dir, yet to be started. */
  Instance create(String machine) {
    Properties own = new Properties();
    own.putAll(settings);
    own.put("state.dir", folder.resolve(machine).toString());
    StreamsBuilder builder = new StreamsBuilder();
    topology.accept(builder);
    Instance instance = new Instance(new KafkaStreams(builder.build(own), own), store);
    instances.add(instance);
    return instance;
  }

  Instance start(String machine) throws Exception {
    return create(machine).start();
  }

  /** Starts an instance, has it process more records, and closes it. */
  Instance run(String machine, int records) throws Exception {
    try (Instance instance = start(machine)) {
      process(records);
      return instance;
    }
  }

  int sent() {
    return expected.size();
  }

  /** To the keys in turn. */
  void send(int records) {
    for (int left = records; left > 0; --left) {
      String key = "key-" + sent() % keys;
      int count = counts.merge(key, 1, Integer::sum);
      byte[] noise = new byte[padding];
      random.nextBytes(noise);
      topics.producer.send(new ProducerRecord<>(
          input.topic(), key, count + " " + Base64.getEncoder().encodeToString(noise)));
      expected.add(KeyValue.pair(key, count + " " + count));
    }
    topics.producer.flush();
  }

  /** Returns once they are committed. */
  void process(int records) throws Exception {
    send(records);
    Await.until("all input is processed", () -> {
      instances.forEach(Instance::checkThreads);
      return topics.processed(id, input.topic()) == sent();
    });
  }

  /** Stores are saved only as records come, so they keep coming until the metric has risen. */
  void processUntilRise(Instance instance, String metric, int rise) throws Exception {
    long goal = instance.metric(metric) + rise;
    Await.until(metric + " is " + goal, () -> {
      process(2);
      return instance.metric(metric) >= goal;
    });
  }

  /** Two, since one may be under way. */
  void processUntilSaved(Instance instance, String metric) throws Exception {
    processUntilRise(instance, metric, 2);
  }

  List<KeyValue<String, String>> output() throws Exception {
    return topics.read(output, READ_COMMITTED).stream()
        .map(record -> KeyValue.pair(record.key(), record.value())).collect(Collectors.toList());
  }

  void assertExactOutput() throws Exception {
    assertThat(output()).isEqualTo(expected);
  }

  /** After a failure, at least once may count a record again, but loses none. */
  void assertGuaranteedOutput() throws Exception {
    if (isExactlyOnce) {
      assertExactOutput();
      return;
    }
    Map<String, Integer> last = new HashMap<>();
    output().forEach(record -> last.put(record.key, Integer.valueOf(record.value.split(" ")[1])));
    assertThat(last).isEqualTo(counts);
  }

  /** Weir's lines about the store that have the text. */
  List<String> logged(String text) {
    return Log.with(store, text);
  }

  @Override
  public void close() {
    instances.forEach(Instance::close);
    instances.forEach(Instance::checkThreads);
  }
}
