package weir.kafka;

import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;

/** What the cluster says of a store's changelog. Each call may throw a KafkaException. */
interface Changelog extends AutoCloseable {
  /** One partition, now. */
  final class Extent {
    final long start;
    final long end;

    Extent(long start, long end) {
      this.start = start;
      this.end = end;
    }
  }

  /** It changes when the topic is made anew. */
  String topicId();

  Extent extent(TopicPartition partition);

  /** It neither waits nor throws. */
  CompletableFuture<Long> askForEnd(TopicPartition partition);

  /** How long compaction keeps a deletion. For a topic that is not compacted, for ever. */
  long keepsDeletionsMs();

  /** The next record that the application will process, where the changelog is its input. */
  long nextInput(TopicPartition partition);

  /** Waits for the record's transaction to end. False if it was aborted, or the record is gone. */
  boolean isCommitted(TopicPartition partition, long offset, BooleanSupplier isCancelled);

  @Override
  void close();
}
