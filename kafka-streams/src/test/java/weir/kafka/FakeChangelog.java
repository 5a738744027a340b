package weir.kafka;

import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** A topic whose records are all committed. It starts out with every offset. */
final class FakeChangelog implements Changelog {
  /** Null while the brokers do not answer. */
  volatile String id = "q1Sh-9_ISia_zwGINzRvyQ";
  volatile long end = Long.MAX_VALUE;
  volatile long keepsDeletionsMs = Long.MAX_VALUE;

  @Override
  public String topicId() {
    if (id == null) {
      throw new KafkaException("The brokers do not answer");
    }
    return id;
  }

  @Override
  public Extent extent(TopicPartition partition) {
    return new Extent(0, end);
  }

  @Override
  public CompletableFuture<Long> askForEnd(TopicPartition partition) {
    return CompletableFuture.completedFuture(end);
  }

  @Override
  public long keepsDeletionsMs() {
    return keepsDeletionsMs;
  }

  @Override
  public long nextInput(TopicPartition partition) {
    return 0;
  }

  @Override
  public boolean isCommitted(TopicPartition partition, long offset, BooleanSupplier isCancelled) {
    return true;
  }

  @Override
  public void close() {}
}
