package weir.kafka.cluster;

import static org.apache.kafka.streams.CloseOptions.GroupMembershipOperation.LEAVE_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;

/** An instance of an {@link Application} in this process, and what happens to its store. */
final class Instance implements AutoCloseable, StateRestoreListener {
  final KafkaStreams streams;
  /** It runs on the thread that restores. */
  volatile Runnable afterBatch = () -> {};

  private final String store;
  private final AtomicLong replayed = new AtomicLong();
  private final AtomicLong restores = new AtomicLong();
  private volatile Throwable causeOfDeath;

  Instance(KafkaStreams streams, String store) {
    this.streams = streams;
    this.store = store;
    streams.setGlobalStateRestoreListener(this);
    streams.setUncaughtExceptionHandler(cause -> {
      causeOfDeath = cause;
      return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
    });
  }

  /** Returns once its active tasks are restored. */
  Instance start() throws Exception {
    streams.start();
    Await.until("the instance runs", () -> {
      checkThreads();
      return streams.state() == KafkaStreams.State.RUNNING;
    });
    return this;
  }

  void checkThreads() {
    if (causeOfDeath != null) {
      throw new AssertionError("A thread of Streams has died", causeOfDeath);
    }
  }

  /** Into the store of an active or global task. */
  long replayed() {
    return replayed.get();
  }

  long restores() {
    return restores.get();
  }

  /** One of Weir's for the store. Zero while it is closed. */
  long metric(String name) {
    return streams.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("weir-" + name)
            && metric.metricName().tags().containsValue(store))
        .mapToLong(metric -> (Long) metric.metricValue()).sum();
  }

  /** A standby's too. */
  ReadOnlyKeyValueStore<String, String> store() {
    return streams.store(StoreQueryParameters
        .fromNameAndType(store, QueryableStoreTypes.<String, String>keyValueStore())
        .enableStaleStores());
  }

  @Override
  public void onRestoreStart(TopicPartition changelog, String name, long start, long end) {
    restores.addAndGet(name.equals(store) ? 1 : 0);
  }

  @Override
  public void onBatchRestored(TopicPartition changelog, String name, long end, long count) {
    replayed.addAndGet(name.equals(store) ? count : 0);
    afterBatch.run();
  }

  @Override
  public void onRestoreEnd(TopicPartition changelog, String name, long count) {}

  @Override
  public void close() {
    CloseOptions options =
        CloseOptions.groupMembershipOperation(LEAVE_GROUP).withTimeout(Await.PATIENCE);
    assertThat(streams.close(options)).as("closed in time").isTrue();
  }
}
