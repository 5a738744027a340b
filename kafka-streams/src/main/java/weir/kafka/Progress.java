package weir.kafka;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** How far an open store has come in its changelog, and whether it holds anything beyond that. */
final class Progress {
  /** What a store starts from counts as so many writes, which other roots may lack. */
  static final long WRITES_OF_SNAPSHOT = 1;

  private Map<TopicPartition, Long> offsets;
  private long currentAt;
  private long writes;
  private long committedWrites;
  private long lastReplayed = -1;
  private boolean endsWithOwnWrite;

  Progress(Description start, boolean hasSnapshot) {
    offsets = start.offsets();
    currentAt = start.number(Description.CURRENT_AT, System.currentTimeMillis());
    writes = hasSnapshot ? WRITES_OF_SNAPSHOT : 0;
    committedWrites = writes;
  }

  void countReplayed(ConsumerRecord<?, ?> record) {
    ++writes;
    lastReplayed = record.offset();
    endsWithOwnWrite = false;
  }

  /** A write that the application makes is in a transaction that may yet be aborted. */
  void countWritten(int count, long now) {
    writes += count;
    currentAt = Math.max(currentAt, now);
    endsWithOwnWrite = true;
  }

  /** How many of the application's writes no commit has followed. */
  long pendingWrites() {
    return endsWithOwnWrite ? writes - committedWrites : 0;
  }

  /** By how many offsets the changelog has moved on since the last commit or replay. */
  long advanceTo(Map<TopicPartition, Long> changelogOffsets) {
    return changelogOffsets.entrySet().stream()
        .mapToLong(
            at -> at.getValue() - Math.max(lastReplayed, offsets.getOrDefault(at.getKey(), -1L)))
        .sum();
  }

  void commit(Map<TopicPartition, Long> changelogOffsets) {
    offsets = new HashMap<>(changelogOffsets);
    offsets.values().removeIf(offset -> offset == null || offset < 0);
    committedWrites = writes;
  }

  /** When the store last had all of its changelog, so that later deletions are no older. */
  long currentAt() {
    return currentAt;
  }

  /** A store that is being restored is still behind, but a standby may have caught up. */
  void follow(CatchUp standby) {
    offsets.values().forEach(offset -> currentAt = Math.max(currentAt, standby.currentAt(offset)));
  }

  Map<TopicPartition, Long> offsets() {
    return offsets;
  }

  long writes() {
    return writes;
  }

  /** Whether the last write was the application's, and not a record of the changelog. */
  boolean endsWithOwnWrite() {
    return endsWithOwnWrite;
  }

  boolean hasUncommittedWrites() {
    return writes > committedWrites;
  }
}
