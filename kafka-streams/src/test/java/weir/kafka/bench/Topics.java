package weir.kafka.bench;

import java.util.Properties;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.BytesSerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsConfig;

/** The input of the trials that have a broker. */
final class Topics {
  private Topics() {}

  static Properties client(String broker) {
    Properties settings = new Properties();
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, broker);
    return settings;
  }

  static void create(String broker, String... names) throws Exception {
    try (Admin admin = Admin.create(client(broker))) {
      admin.createTopics(Stream.of(names).map(name -> new NewTopic(name, 1, (short) 1))
          .collect(Collectors.toList())).all().get();
    }
  }

  /** For {@link weir.kafka.Topologies}: a key comes about once in a window's length. */
  static void fillLeftAndRight(String broker, int records) {
    SplittableRandom random = new SplittableRandom(1);
    int keys = Math.max(records / 20, 1);
    try (Producer<String, String> producer =
        new KafkaProducer<>(batching(broker), new StringSerializer(), new StringSerializer())) {
      for (int i = 0; i < 2 * records; ++i) {
        String value = "k" + random.nextInt(keys) + "/" + Long.toHexString(random.nextLong());
        // No time is in both topics, so that Streams takes their records in one order only.
        long time = 1_700_000_000_000L + 2 * (i / 2 * 5_000L / keys) + i % 2;
        producer.send(new ProducerRecord<>(
            i % 2 == 0 ? "left" : "right", 0, time, "k" + random.nextInt(keys), value));
      }
    }
  }

  static void fillTable(String broker, int records) {
    SplittableRandom random = new SplittableRandom(1);
    try (Producer<Bytes, byte[]> producer =
        new KafkaProducer<>(batching(broker), new BytesSerializer(), new ByteArraySerializer())) {
      for (int i = 0; i < records; ++i) {
        producer.send(new ProducerRecord<>("table", Workload.key(i), Workload.value(random)));
      }
    }
  }

  private static Properties batching(String broker) {
    Properties settings = client(broker);
    settings.put(ProducerConfig.BATCH_SIZE_CONFIG, 256 << 10);
    return settings;
  }
}
