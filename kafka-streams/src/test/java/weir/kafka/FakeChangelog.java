package weir.kafka;

import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** A topic that has every offset, and all of them committed. */
final class FakeChangelog implements Changelog {
  /** Null while the brokers do not answer. */
  volatile String id = "q1Sh-9_ISia_zwGINzRvyQ";

  @Override
  public String topicId() {
    if (id == null) {
      throw new KafkaException("The brokers do not answer");
    }
    return id;
  }

  @Override
  public Extent extent(TopicPartition partition) {
    return new Extent(0, Long.MAX_VALUE);
  }

  @Override
  public long keepsDeletionsMs() {
    return Long.MAX_VALUE;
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
