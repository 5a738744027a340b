package weir.kafka;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.ClientUtils;

/** The clients through which all stores of an application instance ask after their changelogs. */
final class Cluster implements AutoCloseable {
  private static final SharedByKey<Path, Cluster> BY_STATE_DIRECTORY = new SharedByKey<>();
  private static final Duration TIMEOUT = Duration.ofSeconds(15);
  private static final Duration POLL = Duration.ofMillis(20);

  private final StreamsConfig config;
  private final String clientId = "weir-" + UUID.randomUUID();
  private final Backoff silence = new Backoff();
  private final Object fetching = new Object();
  private Admin admin;
  private Consumer<byte[], byte[]> consumer;

  private Cluster(Map<String, Object> settings) {
    config = new ClientUtils.QuietStreamsConfig(settings);
  }

  static Changelog changelog(StateStoreContext context, String topic) {
    Path instance = context.stateDir().toPath().toAbsolutePath().getParent();
    return new Topic(
        BY_STATE_DIRECTORY.share(instance, () -> new Cluster(context.appConfigs())), topic);
  }

  private static final class Topic implements Changelog {
    private final SharedByKey.Share<Cluster> share;
    private final Cluster cluster;
    private final String name;
    /** Asked for at once, so that the first snapshot need not wait for a connection. */
    private KafkaFuture<TopicDescription> description;

    Topic(SharedByKey.Share<Cluster> share, String name) {
      this.share = share;
      this.cluster = share.value;
      this.name = name;
      description = describe(cluster.admin());
    }

    private KafkaFuture<TopicDescription> describe(Admin admin) {
      return admin.describeTopics(List.of(name)).topicNameValues().get(name);
    }

    @Override
    public String topicId() {
      if (description.isCompletedExceptionally()) {
        description = describe(cluster.admin());
      }
      return cluster.await(description).topicId().toString();
    }

    @Override
    public Extent extent(TopicPartition partition) {
      return new Extent(
          offset(partition, OffsetSpec.earliest()), offset(partition, OffsetSpec.latest()));
    }

    @Override
    public CompletableFuture<Long> askForEnd(TopicPartition partition) {
      return cluster.admin().listOffsets(Map.of(partition, OffsetSpec.latest()))
          .partitionResult(partition).thenApply(end -> end.offset())
          .toCompletionStage().toCompletableFuture();
    }

    private long offset(TopicPartition partition, OffsetSpec which) {
      return cluster
          .ask(admin -> admin.listOffsets(Map.of(partition, which)).partitionResult(partition))
          .offset();
    }

    @Override
    public long keepsDeletionsMs() {
      ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
      Config settings =
          cluster.ask(admin -> admin.describeConfigs(List.of(topic)).values().get(topic));
      String policy = settings.get(TopicConfig.CLEANUP_POLICY_CONFIG).value();
      return policy.contains(TopicConfig.CLEANUP_POLICY_COMPACT)
          ? Long.parseLong(settings.get(TopicConfig.DELETE_RETENTION_MS_CONFIG).value())
          : Long.MAX_VALUE;
    }

    @Override
    public long nextInput(TopicPartition partition) {
      String group = cluster.config.getString(StreamsConfig.APPLICATION_ID_CONFIG);
      OffsetAndMetadata next = cluster
          .ask(admin -> admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
          .get(partition);
      return next == null ? 0 : next.offset();
    }

    @Override
    public boolean isCommitted(TopicPartition partition, long offset, BooleanSupplier isCancelled) {
      return cluster.awaitStable(partition, offset, isCancelled)
          && cluster.isVisible(partition, offset);
    }

    @Override
    public void close() {
      share.close();
    }
  }

  /** Waits until no transaction up to the offset is open. The broker ends one that stalls. */
  private boolean awaitStable(TopicPartition partition, long offset, BooleanSupplier isCancelled) {
    ListOffsetsOptions stable = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    for (long pause = POLL.toMillis(); true; pause += pause < 200 ? 20 : 0) {
      long end = ask(admin -> admin.listOffsets(Map.of(partition, OffsetSpec.latest()), stable)
          .partitionResult(partition)).offset();
      if (end > offset || isCancelled.getAsBoolean()) {
        return end > offset;
      }
      Utils.sleep(pause);
    }
  }

  private boolean isVisible(TopicPartition partition, long offset) {
    synchronized (fetching) {
      if (consumer == null) {
        Map<String, Object> settings = config.getRestoreConsumerConfigs(clientId);
        settings.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 1);
        settings.put(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, 1); // Still one batch.
        settings.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 0);
        consumer = config.getKafkaClientSupplier().getRestoreConsumer(settings);
      }
      consumer.assign(List.of(partition));
      consumer.seek(partition, offset);
      try {
        Instant deadline = Instant.now().plus(TIMEOUT);
        while (consumer.position(partition, TIMEOUT) <= offset) {
          for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
            return record.offset() == offset;
          }
          if (Instant.now().isAfter(deadline)) {
            throw new KafkaException("Timed out reading " + partition + " at " + offset);
          }
        }
        return false;
      } finally {
        consumer.unsubscribe();
      }
    }
  }

  private <T> T ask(Function<Admin, KafkaFuture<T>> request) {
    return await(request.apply(admin()));
  }

  private <T> T await(KafkaFuture<T> answer) {
    if (!answer.isDone() && silence.isOn()) {
      throw new KafkaException("The brokers did not answer a moment ago");
    }
    try {
      return answer.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw new KafkaException(e.getCause().getMessage(), e.getCause());
    } catch (TimeoutException e) {
      silence.start();
      throw new KafkaException("The brokers did not answer in " + TIMEOUT.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private synchronized Admin admin() {
    if (admin == null) {
      admin = config.getKafkaClientSupplier().getAdmin(config.getAdminConfigs(clientId));
    }
    return admin;
  }

  @Override
  public synchronized void close() {
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
    synchronized (fetching) {
      Utils.closeQuietly(consumer, "Weir's consumer");
    }
  }
}
