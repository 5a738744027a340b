package weir.kafka;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.errors.ProcessorStateException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One open store's snapshots: where it starts from, and when and where it saves itself. */
final class Snapshots {
  private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);
  /** How long closing waits for each root. What it misses is replayed. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final Duration SHORT_PATIENCE = Duration.ofMillis(250);
  private static final Backoff SLOW_MACHINE = new Backoff();

  final Publisher local;
  /** Null if they stay on this machine. */
  final Publisher remote;
  private final Setting setting;
  private final Changelog changelog;
  private final Root localRoot;
  private final Root remoteRoot;
  private volatile boolean awaitsTransactions = true;
  private long dueAt;
  private CatchUp catchUp;
  /** As the snapshot has it from which the store started, perhaps unchecked. */
  private String startingTopicId = "";

  Snapshots(Setting setting, Natives natives) {
    this.setting = setting;
    String name = setting.layout.name;
    String uri = setting.remoteRoot();
    remoteRoot = uri == null ? null : Root.remote(natives, uri, name, setting.config);
    localRoot = new Root(natives, setting.localRoot().toString(), name, true, setting.config);
    local = new Publisher(localRoot, true, new FormerFiles(setting)::remove);
    remote = uri == null ? null : new Publisher(remoteRoot, false, () -> {});
    changelog = setting.openChangelog();
    // Stores that open together should not all drain together.
    double share = 0.5 + ThreadLocalRandom.current().nextDouble(0.5);
    dueAt = System.currentTimeMillis() + (long) (share * interval());
  }

  /** Calls {@code open} with snapshots until it succeeds, and at last with null. */
  void start(Consumer<Snapshot> open) {
    if (!setting.isSurvey) {
      // Whatever a failure has left there, even a file in the way, is of no use.
      delete(Files.isDirectory(setting.folder) ? setting.workFolder() : setting.folder);
    }
    new FormerFiles(setting).checkThatNoneIsTheOnlyCopy();
    Start start = new Start(setting, changelog);
    try (Snapshot near = start.local(localRoot)) {
      boolean isOpen = tryRemote(start, near, open);
      if (!isOpen && tryToOpen(near, open, start)) {
        local.savedWrites = Progress.WRITES_OF_SNAPSHOT;
        return;
      }
      // The remote one may have been passed over for the local one, which has now failed.
      if (!isOpen && !(near != null && tryRemote(start, null, open))) {
        open.accept(null);
      }
    }
    if (!setting.isSurvey) {
      delete(setting.localRoot());
    }
  }

  private boolean tryRemote(Start start, Snapshot near, Consumer<Snapshot> open) {
    try (Snapshot far = remote == null ? null : start.remote(remoteRoot, near)) {
      boolean isOpen = tryToOpen(far, open, start);
      if (isOpen) {
        remote.savedWrites = Progress.WRITES_OF_SNAPSHOT;
      }
      return isOpen;
    }
  }

  private boolean tryToOpen(Snapshot snapshot, Consumer<Snapshot> open, Start start) {
    if (snapshot == null) {
      return false;
    }
    try {
      open.accept(snapshot);
    } catch (Natives.Failure e) {
      start.refuse(snapshot.uri, e.getMessage());
      return false;
    }
    startingTopicId = snapshot.description.topicId();
    if (!setting.isSurvey) {
      LOG.info("Weir starts {} from {}, at {}", setting, snapshot.uri,
          snapshot.description.offsets());
    }
    return true;
  }

  /** Without a changelog, what the last cut lacks would be lost, so each commit takes one. */
  private long interval() {
    return setting.topic == null ? 0 : Math.min(setting.config.snapshotIntervalMs, 1L << 62);
  }

  boolean isDue(long now) {
    return now >= dueAt;
  }

  /** Whether a root that this copy of the store writes to lacks some of its writes. */
  boolean lag(long writes) {
    return local.savedWrites < writes || uploads() && remote.savedWrites < writes;
  }

  /** A standby stays out of the remote root, so it and the active task never fence each other. */
  private boolean uploads() {
    return remote != null && !setting.isStandby();
  }

  /** Empty unless it is a standby, with brokers to ask. */
  Optional<CatchUp> catchUp() {
    if (changelog == null || !setting.isStandby()) {
      return Optional.empty();
    }
    if (catchUp == null) {
      catchUp = new CatchUp(() -> changelog.askForEnd(setting.partition())
          .thenApply(end -> end - (setting.logEndsWithMark() ? 2 : 1)));
    }
    return Optional.of(catchUp);
  }

  /** Whether it can find out that a cut holds only committed writes. */
  boolean checksCommits() {
    return changelog != null && setting.isExactlyOnce && !setting.isGlobal;
  }

  /**
   * Returns at once. Streams also commits stores whose transaction has failed, and relies on wiping
   * their folder. So a cut that is in doubt waits until the changelog shows its last write.
   */
  void take(NativeStore store, Description description, long writes, boolean isInDoubt) {
    dueAt = System.currentTimeMillis() + interval();
    boolean hasTopicId = addTopicId(description);
    boolean isForRemote = hasTopicId && uploads();
    Map<TopicPartition, Long> unconfirmed =
        isInDoubt && checksCommits() ? description.offsets() : Map.of();
    local.offer(new Publisher.Job(store.cut(description), writes, job -> {
      if (!unconfirmed.entrySet().stream().allMatch(this::isCommitted)) {
        return false;
      }
      if (isForRemote) {
        remote.offer(new Publisher.Job(job.cut.copy(), writes, unused -> true));
      }
      return true;
    }));
  }

  private boolean isCommitted(Map.Entry<TopicPartition, Long> offset) {
    return changelog.isCommitted(offset.getKey(), offset.getValue(), () -> !awaitsTransactions);
  }

  private boolean addTopicId(Description description) {
    String id;
    try {
      id = changelog == null ? "" : changelog.topicId();
    } catch (KafkaException e) {
      LOG.warn("Weir keeps a snapshot of {} on this machine only, as it lacks the id of {}: {}",
          setting, setting.topic, e.getMessage());
      description.setTopicId(startingTopicId);
      return false;
    }
    if (changelog != null && !startingTopicId.isEmpty() && !startingTopicId.equals(id)) {
      throw new Natives.Failure("it started from a snapshot of a former topic " + setting.topic);
    }
    description.setTopicId(id);
    return true;
  }

  /** For a store that is to be rebuilt. Nothing is published after this. */
  void discard(boolean failedWhileDownloading) {
    if (failedWhileDownloading && remoteRoot != null) {
      Start.distrust(remoteRoot);
    }
    stop();
    if (Files.exists(setting.localRoot())) {
      delete(setting.localRoot());
    }
  }

  /**
   * Lets what is under way finish. The store must be open, as it drains the cuts. Streams aborts an
   * open transaction only after it has closed the stores, so that cannot be waited for.
   */
  void finish(boolean isInTransaction) {
    awaitsTransactions = !isInTransaction;
    if (setting.topic != null) {
      await(local, SLOW_MACHINE);
      await(remote, Backoff.ofSnapshots(setting.config));
      return;
    }
    local.awaitIdle(Publisher.FOR_EVER);
    if (local.lastFailure != null) {
      throw new ProcessorStateException(
          "Weir could not save " + setting + ", which has no changelog", local.lastFailure);
    }
  }

  private static void await(Publisher publisher, Backoff backoff) {
    if (publisher != null && !publisher.awaitIdle(backoff.isOn() ? SHORT_PATIENCE : PATIENCE)) {
      backoff.start();
    }
  }

  /** Streams may wipe the folder or open it again as soon as this returns. */
  void stop() {
    awaitsTransactions = false;
    local.close();
    if (remote != null) {
      remote.close();
    }
    local.awaitEnd();
    if (changelog != null) {
      changelog.close();
    }
  }

  static void delete(Path folder) {
    try {
      Utils.delete(folder.toFile());
    } catch (IOException e) {
      throw new ProcessorStateException("Weir cannot delete " + folder, e);
    }
  }
}
