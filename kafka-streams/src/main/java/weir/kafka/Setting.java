package weir.kafka;

import java.nio.file.Path;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.processor.internals.GlobalStreamThread;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorContextUtils;
import org.apache.kafka.streams.processor.internals.StateDirectory;
import org.apache.kafka.streams.processor.internals.StreamThread;
import org.apache.kafka.streams.processor.internals.Task;

/** The circumstances in which Streams opens a store. */
final class Setting {
  /** For tests: a {@link Changelog} in place of the cluster's. */
  static final String CHANGELOG = "__weir.changelog__";

  final Layout layout;
  final WeirConfig config;
  final TaskId task;
  /** Beside "rocksdb", as Kafka's window stores trip over other files in their own folder. */
  final Path folder;
  /** Null if the store has no changelog. */
  final String topic;
  final boolean isGlobal;
  /** Streams only reads the offsets of the stores that it finds when it starts. */
  final boolean isSurvey;
  final boolean isExactlyOnce;
  final boolean isTransactional;
  /** The thread that runs the task while it is active. */
  final Thread opener = Thread.currentThread();
  private final InternalProcessorContext<?, ?> context;

  Setting(Layout layout, InternalProcessorContext<?, ?> context) {
    this.layout = layout;
    this.context = context;
    config = new WeirConfig(context.appConfigs());
    task = context.taskId();
    folder = taskFolder().resolve("weir").resolve(layout.name);
    topic = context.changelogFor(layout.name);
    isGlobal = task.partition() < 0;
    isSurvey = context.getClass().getEnclosingClass() == StateDirectory.class;
    isExactlyOnce = StreamsConfig.EXACTLY_ONCE_V2.equals(
        context.appConfigs().get(StreamsConfig.PROCESSING_GUARANTEE_CONFIG));
    isTransactional = isSet(StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG);
  }

  boolean isSet(String flag) {
    return StreamsConfig.InternalConfig.getBoolean(context.appConfigs(), flag, false);
  }

  Path taskFolder() {
    return context.stateDir().toPath().toAbsolutePath();
  }

  Path workFolder() {
    return folder.resolve("work");
  }

  Path localRoot() {
    return folder.resolve("snapshots");
  }

  /**
   * By store and partition, since a task's id changes with the topology. Null without a changelog,
   * which alone can bring a snapshot up to date, and for a global store, which no instance owns.
   */
  String remoteRoot() {
    if (config.snapshots.isEmpty() || !canBeRebuilt() || isSurvey) {
      return null;
    }
    return String.join("/", config.snapshots.replaceFirst("/$", ""), context.applicationId(),
        layout.name, Integer.toString(task.partition()));
  }

  /** Whether the changelog is a topic that the application reads, and does not write. */
  boolean logsToInput() {
    return !topic.equals(ProcessorContextUtils.changelogFor(context, layout.name, true));
  }

  /** Whether Streams can fill the store again while it runs. */
  boolean canBeRebuilt() {
    return topic != null && !isGlobal;
  }

  boolean isStandby() {
    return context.taskType() == Task.TaskType.STANDBY;
  }

  TopicPartition partition() {
    return new TopicPartition(topic, task.partition());
  }

  /** Under exactly once, the offset after the store's last record holds its transaction's end. */
  boolean logEndsWithMark() {
    return isExactlyOnce && !isGlobal && !logsToInput();
  }

  boolean isShuttingDown() {
    return opener instanceof StreamThread && !((StreamThread) opener).state().isAlive();
  }

  /** Null if there is none, or no cluster to ask, as under a test driver. */
  Changelog openChangelog() {
    if (topic == null) {
      return null;
    }
    return opener instanceof StreamThread || opener instanceof GlobalStreamThread
        ? Cluster.changelog(context, topic)
        : (Changelog) context.appConfigs().get(CHANGELOG);
  }

  @Override
  public String toString() {
    return "store " + layout.name + " of task " + task;
  }
}
