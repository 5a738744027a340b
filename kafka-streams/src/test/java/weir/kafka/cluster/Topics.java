package weir.kafka.cluster;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Makes, fills and reads a broker's topics of text. Thread-safe. */
final class Topics implements AutoCloseable {
  final String bootstrapServers;
  final Admin admin;
  final Producer<String, String> producer;

  Topics(Broker broker) {
    bootstrapServers = broker.bootstrapServers();
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrapServers);
    admin = Admin.create(settings);
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  /** Returns once all its partitions are served. */
  void create(String topic, int partitions, Map<String, String> settings) throws Exception {
    admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
        .all().get();
    for (int index = 0; index < partitions; ++index) {
      TopicPartition partition = new TopicPartition(topic, index);
      Await.until(partition + " is served", () -> isServed(partition));
    }
  }

  private boolean isServed(TopicPartition partition) throws Exception {
    try {
      return end(partition, IsolationLevel.READ_UNCOMMITTED) >= 0;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RetriableException) {
        return false;
      }
      throw e;
    }
  }

  long end(TopicPartition partition, IsolationLevel level) throws Exception {
    return admin.listOffsets(Map.of(partition, OffsetSpec.latest()), new ListOffsetsOptions(level))
        .partitionResult(partition).get().offset();
  }

  boolean hasOpenTransaction(TopicPartition partition) throws Exception {
    return end(partition, IsolationLevel.READ_UNCOMMITTED)
        > end(partition, IsolationLevel.READ_COMMITTED);
  }

  /** How many records of the topic the application has committed. */
  long processed(String application, String topic) throws Exception {
    Map<TopicPartition, OffsetAndMetadata> offsets =
        admin.listConsumerGroupOffsets(application).partitionsToOffsetAndMetadata().get();
    return offsets.entrySet().stream()
        .filter(next -> next.getKey().topic().equals(topic) && next.getValue() != null)
        .mapToLong(next -> next.getValue().offset()).sum();
  }

  /** All that it has now. For committed records it waits until open transactions end. */
  List<ConsumerRecord<String, String>> read(TopicPartition partition, IsolationLevel level)
      throws Exception {
    long end = end(partition, IsolationLevel.READ_UNCOMMITTED);
    List<ConsumerRecord<String, String>> records = new ArrayList<>();
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrapServers,
        "isolation.level", level.toString(), "max.poll.records", 1_000_000,
        "max.partition.fetch.bytes", 32 << 20, "fetch.max.wait.ms", 20);
    try (Consumer<String, String> consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seekToBeginning(List.of(partition));
      Await.until(partition + " is read", () -> {
        consumer.poll(Duration.ofMillis(50)).forEach(records::add);
        return consumer.position(partition) >= end;
      });
    }
    return records;
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
    admin.close(Duration.ZERO);
  }
}
