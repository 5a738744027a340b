package weir.kafka.cluster;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/** A real broker with its own controller, in a child process, on loopback. */
public final class Broker implements AutoCloseable {
  private static final String HOST = "127.0.0.1";
  private static final String READY = "The broker is ready.";
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final List<String> SETTINGS = List.of(
      "process.roles=broker,controller",
      "node.id=1",
      "controller.listener.names=CONTROLLER",
      "auto.create.topics.enable=false",
      "num.network.threads=2",
      "num.io.threads=2",
      "background.threads=2",
      "offsets.topic.replication.factor=1",
      "offsets.topic.num.partitions=1",
      "transaction.state.log.replication.factor=1",
      "transaction.state.log.min.isr=1",
      "transaction.state.log.num.partitions=1",
      "transaction.abort.timed.out.transaction.cleanup.interval.ms=500",
      "group.initial.rebalance.delay.ms=0",
      "group.min.session.timeout.ms=500",
      "group.coordinator.threads=1",
      "log.cleaner.dedupe.buffer.size=16777216",
      // A loaded machine must not make the controller fence its only broker.
      "broker.session.timeout.ms=600000",
      // Retention never runs, so records may have any time.
      "log.initial.task.delay.ms=86400000");

  private final Child child;
  private final String address;

  /** Returns once it serves. Its data and broker.log go in the folder, which must have neither. */
  public Broker(Path folder) throws IOException {
    String controller;
    InetAddress loopback = InetAddress.getByName(HOST);
    try (ServerSocket first = new ServerSocket(0, 1, loopback);
        ServerSocket second = new ServerSocket(0, 1, loopback)) {
      address = HOST + ":" + first.getLocalPort();
      controller = HOST + ":" + second.getLocalPort();
    }
    List<String> settings = new ArrayList<>(SETTINGS);
    settings.add("listeners=PLAINTEXT://" + address + ",CONTROLLER://" + controller);
    settings.add("controller.quorum.voters=1@" + controller);
    settings.add("log.dirs=" + folder.toAbsolutePath().resolve("data"));
    Path file = Files.write(Files.createDirectories(folder).resolve("broker.properties"), settings);
    child = new Child(folder.resolve("broker.log"),
        List.of("-Xmx768m", "-XX:TieredStopAtLevel=1", Broker.class.getName(), file.toString()));
    awaitReady();
  }

  private void awaitReady() throws IOException {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!Files.readString(child.log).contains(READY)) {
      if (!child.isAlive() || Instant.now().isAfter(deadline)) {
        close();
        throw new IOException("The broker did not start:\n" + Files.readString(child.log));
      }
      Utils.sleep(50);
    }
  }

  public String bootstrapServers() {
    return address;
  }

  /** Its data is thrown away, so there is no need to wait for an orderly end. */
  @Override
  public void close() {
    child.close();
  }

  /** The child. Its argument is the file of settings. */
  public static void main(String[] arguments) throws IOException {
    Child.followParent();
    StorageTool.execute(new String[] {
        "format", "--config", arguments[0], "--cluster-id=" + Uuid.randomUuid()}, System.out);
    KafkaRaftServer server = new KafkaRaftServer(
        KafkaConfig.fromProps(Utils.loadProps(arguments[0]), false), Time.SYSTEM);
    server.startup();
    System.out.println(READY);
    server.awaitShutdown();
  }
}
