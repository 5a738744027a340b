package weir.kafka;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the snapshot from which a store starts, and refuses those that do not fit. */
final class Start {
  private static final Logger LOG = LoggerFactory.getLogger(Start.class);
  /** With no more of the changelog to replay, no other snapshot is worth its download. */
  private static final long SHORT_TAIL = 100_000;
  /** Stands for whichever snapshot the next start finds. */
  private static final String NEWEST = "";
  /** By root, the snapshot that is thought to have a damaged file. */
  private static final Map<String, String> DISTRUSTED = new ConcurrentHashMap<>();

  private final Setting setting;
  private final Changelog changelog;
  private long tail;

  /** The changelog may be null. */
  Start(Setting setting, Changelog changelog) {
    this.setting = setting;
    this.changelog = changelog;
  }

  /**
   * Else a damaged file would fail the store again each time that Streams revives it. The store may
   * have published since it started, and so have passed the file on.
   */
  static void distrust(Root root) {
    DISTRUSTED.put(root.uri, NEWEST);
  }

  /** Null if it has none that fits. */
  Snapshot local(Root root) {
    tail = Long.MAX_VALUE;
    return newestIfFit(root, true);
  }

  /** Null unless it has one that fits, and is well ahead of the local one, which may be null. */
  Snapshot remote(Root root, Snapshot local) {
    long localTail = local == null ? Long.MAX_VALUE : tail;
    if (localTail <= SHORT_TAIL) {
      return null;
    }
    Backoff backoff = Backoff.ofSnapshots(setting.config);
    if (backoff.isOn()) {
      refuse(root.uri, "the store did not answer a moment ago");
      return null;
    }
    Instant asked = Instant.now();
    Snapshot remote = newestIfFit(root, false);
    // Retries end somewhat before their deadline.
    if (remote == null && Instant.now().isAfter(asked.plus(Root.DEADLINE.dividedBy(2)))) {
      backoff.start();
    }
    if (remote != null && localTail - tail <= SHORT_TAIL) {
      remote.close();
      return null;
    }
    return remote;
  }

  /** Without a changelog there is nothing else to start from, so it throws. */
  void refuse(String uri, String reason) {
    if (setting.topic == null) {
      throw new ProcessorStateException("Weir cannot open " + setting + " from " + uri + ": "
          + reason + ". It has no changelog. To start it empty, delete " + setting.folder + ".");
    }
    LOG.warn("Weir refuses the snapshot {} for {}: {}", uri, setting, reason);
  }

  private Snapshot newestIfFit(Root root, boolean isLocal) {
    Snapshot snapshot;
    try {
      snapshot = root.loadNewest();
    } catch (Natives.Failure e) {
      refuse(root.uri, e.getMessage());
      return null;
    }
    if (snapshot == null) {
      return null;
    }
    DISTRUSTED.replace(root.uri, NEWEST, snapshot.identity());
    Optional<String> misfit = snapshot.identity().equals(DISTRUSTED.get(root.uri))
        ? Optional.of("the store failed before it had all the files from there")
        : snapshot.description.conflictWith(setting.layout)
            .or(() -> misfitWithChangelog(snapshot.description, isLocal));
    if (misfit.isEmpty()) {
      return snapshot;
    }
    snapshot.close();
    refuse(snapshot.uri, misfit.get());
    return null;
  }

  private Optional<String> misfitWithChangelog(Description description, boolean isLocal) {
    tail = 0;
    if (setting.topic == null || setting.isSurvey) {
      return Optional.empty();
    }
    Set<TopicPartition> partitions = description.offsets().keySet();
    if (partitions.isEmpty() || !partitions.stream().allMatch(this::isOfChangelog)) {
      return Optional.of("it has no offset in " + setting.topic);
    }
    if (changelog == null) {
      return Optional.of("no broker is here to check it against " + setting.topic)
          .filter(unused -> !description.topicId().isEmpty());
    }
    try {
      return askCluster(description, isLocal);
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return Optional.of("the topic " + setting.topic + " is gone, or is being made anew");
      }
      // Streams trusts its own stores' local files without asking.
      String reason = "it cannot be checked against " + setting.topic + ": " + e.getMessage();
      if (isLocal) {
        LOG.warn("Weir uses the local snapshot of {} although {}", setting, reason);
        tail = 0;
      }
      return Optional.of(reason).filter(unused -> !isLocal);
    }
  }

  private boolean isOfChangelog(TopicPartition partition) {
    return partition.topic().equals(setting.topic)
        && (setting.isGlobal || partition.partition() == setting.task.partition());
  }

  private Optional<String> askCluster(Description description, boolean isLocal) {
    boolean mayLackId = isLocal && description.topicId().isEmpty();
    if (!mayLackId && !description.topicId().equals(changelog.topicId())) {
      return Optional.of("the topic " + setting.topic + " has been made anew since");
    }
    for (Map.Entry<TopicPartition, Long> offset : description.offsets().entrySet()) {
      TopicPartition partition = offset.getKey();
      // A task's offset is that of its last record, and a global store's that of the next.
      long next = offset.getValue() + (setting.isGlobal ? 0 : 1);
      Changelog.Extent extent = changelog.extent(partition);
      if (next < extent.start || next > extent.end) {
        return Optional.of("it goes on at offset " + next + ", but " + partition + " has only "
            + extent.start + " to " + extent.end);
      }
      if (!setting.isGlobal && setting.logsToInput() && next > changelog.nextInput(partition)) {
        return Optional.of("it is ahead of what the application has committed in " + partition);
      }
      tail += extent.end - next;
    }
    long age = System.currentTimeMillis() - description.number(Description.CURRENT_AT, 0);
    if (tail > (setting.logEndsWithMark() ? 1 : 0) && age > changelog.keepsDeletionsMs()) {
      return Optional.of("it is " + age + " ms old, and " + setting.topic + " keeps deletions for "
          + "less, so deleted keys could come back");
    }
    return Optional.empty();
  }
}
