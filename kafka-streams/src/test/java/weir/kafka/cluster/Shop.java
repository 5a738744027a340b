package weir.kafka.cluster;

import static java.time.Duration.ofSeconds;

import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateRestoreListener;

/**
 * The demo's application, which knows nothing of Weir. It has one input and no cache, and all
 * results of a customer go to one partition. So its output is the same in every run, in order too.
 */
public final class Shop {
  static final int PARTITIONS = 4;
  static final int STORES = 5;
  /** The first words of the lines by which it reports. */
  static final String OWNS = "owns";
  static final String RESTORES = "restores";
  static final String RESTORED = "restored";
  private static final String INPUT = "shop.input";
  private static final int CUSTOMERS = 500;
  private static final long MS_PER_EVENT = 10;

  private Shop() {}

  static ProducerRecord<String, String> event(String topic, long startMs, int number) {
    SplittableRandom random = new SplittableRandom(number);
    return new ProducerRecord<>(topic, null, startMs + number * MS_PER_EVENT,
        "customer-" + random.nextInt(CUSTOMERS),
        (random.nextInt(3) == 0 ? "order-" : "view-") + number);
  }

  /** The output goes to a topic of the application's name. */
  static Properties settings(String servers, String application, String input, Path folder) {
    Properties settings = new Properties();
    settings.putAll(Map.of("bootstrap.servers", servers, "application.id", application,
        INPUT, input, "state.dir", folder.toString(), "processing.guarantee", "exactly_once_v2",
        "statestore.cache.max.bytes", "0"));
    String text = "org.apache.kafka.common.serialization.Serdes$StringSerde";
    settings.putAll(Map.of("default.key.serde", text, "default.value.serde", text));
    // So that a dead process is soon noticed.
    settings.putAll(Map.of("session.timeout.ms", "6000", "heartbeat.interval.ms", "300",
        "producer.transaction.timeout.ms", "6000"));
    return settings;
  }

  static KafkaStreams create(Properties settings) {
    return new KafkaStreams(
        topology(settings.getProperty(INPUT), settings.getProperty("application.id")), settings);
  }

  private static Topology topology(String input, String output) {
    StreamsBuilder builder = new StreamsBuilder();
    KStream<String, String> events = builder.stream(input);
    KGroupedStream<String, String> byCustomer = events.groupByKey();
    byCustomer.count(Materialized.as("totals")).toStream()
        .mapValues(count -> "total " + count).to(output);
    describe("window", byCustomer.windowedBy(TimeWindows.ofSizeWithNoGrace(ofSeconds(30)))
        .count(Materialized.as("windows"))).to(output);
    describe("session", byCustomer
        .windowedBy(SessionWindows.ofInactivityGapWithNoGrace(ofSeconds(10)))
        .count(Materialized.as("sessions"))).to(output);
    events.filter((customer, event) -> event.startsWith("order"))
        .join(events.filter((customer, event) -> event.startsWith("view")),
            (order, view) -> order + " near " + view,
            JoinWindows.ofTimeDifferenceWithNoGrace(ofSeconds(15)), StreamJoined.as("near"))
        .to(output);
    return builder.build();
  }

  private static KStream<String, String> describe(
      String kind, KTable<Windowed<String>, Long> counts) {
    return counts.toStream()
        .map((span, count) -> KeyValue.pair(span.key(), kind + " " + span.window() + " " + count));
  }

  /** Its argument is the file of settings. */
  public static void main(String[] arguments) throws Exception {
    Child.followParent();
    KafkaStreams streams = create(Utils.loadProps(arguments[0]));
    streams.setGlobalStateRestoreListener(new Reporter());
    streams.start();
    String reported = "";
    while (!streams.state().hasCompletedShutdown()) {
      String status = OWNS + " " + status(streams);
      if (!status.equals(reported)) {
        System.out.println(status);
        reported = status;
      }
      Thread.sleep(100);
    }
    System.exit(1);
  }

  /** The fewest uploads of any of its stores, and then the partitions that it is processing. */
  private static String status(KafkaStreams streams) {
    if (streams.state() != KafkaStreams.State.RUNNING) {
      return "0";
    }
    long uploads = streams.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("weir-uploads-total"))
        .mapToLong(metric -> (Long) metric.metricValue()).min().orElse(0);
    return uploads + streams.metadataForLocalThreads().stream()
        .flatMap(thread -> thread.activeTasks().stream())
        .map(task -> " " + task.taskId().partition()).sorted().collect(Collectors.joining());
  }

  private static final class Reporter implements StateRestoreListener {
    @Override
    public void onRestoreStart(TopicPartition changelog, String store, long start, long end) {
      System.out.println(RESTORES + " " + changelog.partition() + " " + store + " " + end);
    }

    @Override
    public void onBatchRestored(TopicPartition changelog, String store, long end, long count) {}

    @Override
    public void onRestoreEnd(TopicPartition changelog, String store, long count) {
      System.out.println(RESTORED + " " + changelog.partition() + " " + store + " " + count);
    }
  }
}
