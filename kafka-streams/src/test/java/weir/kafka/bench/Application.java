package weir.kafka.bench;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;

/** A Streams application in a trial's process. */
final class Application implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(20);

  final KafkaStreams streams;

  Application(Topology topology, Properties settings) {
    streams = new KafkaStreams(topology, settings);
  }

  static Properties settings(
      Path folder, Contender contender, long memory, String broker, String name) {
    Properties settings = Topics.client(broker);
    settings.putAll(contender.settings(memory));
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, name + "-" + contender);
    settings.put(StreamsConfig.STATE_DIR_CONFIG, folder.toString());
    return settings;
  }

  void await(BooleanSupplier condition) {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!condition.getAsBoolean()) {
      if (streams.state().hasStartedOrFinishedShuttingDown() || Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("The application is stuck as " + streams.state());
      }
      Utils.sleep(10);
    }
  }

  void awaitRunning() {
    await(() -> streams.state() == KafkaStreams.State.RUNNING);
  }

  /** Without leaving the group, the next run would wait for this one's session to end. */
  @Override
  public void close() {
    streams.close(CloseOptions.groupMembershipOperation(
        CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
  }
}
