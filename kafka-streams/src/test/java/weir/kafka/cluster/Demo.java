package weir.kafka.cluster;

import static org.apache.kafka.common.IsolationLevel.READ_COMMITTED;
import static org.apache.kafka.common.IsolationLevel.READ_UNCOMMITTED;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;

/** Kills one of two processes on Weir's stores, and compares their output with RocksDB's. */
public final class Demo {
  private static final int EVENTS_BEFORE_KILL = 20_000;
  private static final int EVENTS_AFTER_KILL = 3_000;
  private static final int EVENTS_AT_A_TIME = 500;

  private final Topics topics;
  private final Path folder;
  private final boolean isTransactional;
  private final String input;
  private final String onWeir;
  private final String onRocksDb;
  private final long startMs = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
  private int sent;
  /** The partitions that the victim had. */
  private List<Integer> moved;

  private Demo(Topics topics, Path work, boolean isTransactional) {
    this.topics = topics;
    this.isTransactional = isTransactional;
    String name = isTransactional ? "transactional" : "plain";
    folder = work.resolve(name);
    input = name + "-events";
    onWeir = name + "-weir";
    onRocksDb = name + "-rocksdb";
  }

  public static void main(String[] arguments) throws Exception {
    Path work = Files.createTempDirectory("weir-kafka-demo-");
    try (Broker broker = new Broker(work.resolve("broker")); Topics topics = new Topics(broker)) {
      say("A broker listens on %s.", broker.bootstrapServers());
      new Demo(topics, work, false).run();
      new Demo(topics, work, true).run();
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
      System.err.println("The demo failed. Its logs are in " + work);
      System.exit(1);
    }
    Utils.delete(work.toFile());
  }

  private static void say(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }

  private void run() throws Exception {
    say("%nExactly once, with enable.transactional.statestores=%b", isTransactional);
    for (String topic : List.of(input, onWeir, onRocksDb)) {
      topics.create(topic, Shop.PARTITIONS, Map.of());
    }
    try (ShopProcess victim = startOnWeir("victim");
        ShopProcess survivor = startOnWeir("survivor")) {
      killInMidStream(victim, survivor);
      send(EVENTS_AFTER_KILL);
      Await.until("the survivor has processed everything", () -> {
        survivor.checkAlive();
        return topics.processed(onWeir, input) == sent;
      });
      checkRestores(survivor);
    }
    runOnRocksDb();
    compareOutput();
  }

  private Properties settings(String application, Path state) {
    Properties settings = Shop.settings(topics.bootstrapServers, application, input, state);
    settings.put("enable.transactional.statestores", Boolean.toString(isTransactional));
    return settings;
  }

  private ShopProcess startOnWeir(String name) throws Exception {
    Properties settings = settings(onWeir, folder.resolve(name).resolve("state"));
    settings.put("dsl.store.suppliers.class", "weir.kafka.WeirStoreSuppliers");
    settings.put("weir.snapshots", folder.resolve("snapshots").toString());
    settings.put("weir.snapshot.interval.ms", "1000");
    settings.put("weir.memory", "64m");
    return new ShopProcess(folder.resolve(name), settings);
  }

  private void send(int count) {
    for (int end = sent + count; sent < end; ++sent) {
      topics.producer.send(Shop.event(input, startMs, sent));
    }
    topics.producer.flush();
  }

  private void killInMidStream(ShopProcess victim, ShopProcess survivor) throws Exception {
    Await.until("both processes have tasks", () -> {
      List.of(victim, survivor).forEach(ShopProcess::checkAlive);
      return !victim.partitions().isEmpty() && !survivor.partitions().isEmpty();
    });
    say("  Two processes count, window and join on Weir, in %d tasks of %d stores.",
        Shop.PARTITIONS, Shop.STORES);
    Await.until("the victim has uploaded its stores, and is in a transaction", () -> {
      List.of(victim, survivor).forEach(ShopProcess::checkAlive);
      // A slow machine must not be buried in input.
      if (sent - topics.processed(onWeir, input) <= 4 * EVENTS_AT_A_TIME) {
        send(EVENTS_AT_A_TIME);
      }
      moved = victim.partitions();
      return sent >= EVENTS_BEFORE_KILL && victim.uploads() > 0 && !moved.isEmpty()
          && topics.hasOpenTransaction(new TopicPartition(onWeir, moved.get(0)));
    });
    victim.kill();
    Utils.delete(folder.resolve("victim").resolve("state").toFile());
    say("  After %,d events one was killed with SIGKILL, and its folder deleted.", sent);
  }

  private void checkRestores(ShopProcess survivor) throws Exception {
    long replayed = 0;
    long logged = 0;
    for (int partition : moved) {
      Map<String, Long> counts = survivor.byStore(Shop.RESTORED, partition);
      Map<String, Long> ends = survivor.byStore(Shop.RESTORES, partition);
      check(counts.size() == Shop.STORES, "Task " + partition + " restored only " + counts);
      for (String store : counts.keySet()) {
        TopicPartition changelog =
            new TopicPartition(onWeir + "-" + store + "-changelog", partition);
        long records = topics.read(changelog, READ_COMMITTED).stream()
            .filter(record -> record.offset() < ends.get(store)).count();
        check(survivor.hasStartedFromSnapshot(store, partition) && counts.get(store) < records,
            changelog + " was replayed from its start, and not from a snapshot");
        replayed += counts.get(store);
        logged += records;
      }
    }
    check(logged > 0, "No task has moved");
    say("  Its %d tasks moved, and started from snapshots: %,d of %,d changelog records replayed.",
        moved.size(), replayed, logged);
  }

  private void runOnRocksDb() throws Exception {
    try (KafkaStreams streams = Shop.create(settings(onRocksDb, folder.resolve("rocksdb")))) {
      streams.start();
      Await.until("RocksDB has processed everything",
          () -> topics.processed(onRocksDb, input) == sent);
    }
  }

  private void compareOutput() throws Exception {
    long committed = 0;
    long written = 0;
    for (int partition = 0; partition < Shop.PARTITIONS; ++partition) {
      List<String> expected = output(onRocksDb, partition);
      List<String> actual = output(onWeir, partition);
      for (int index = 0; index < Math.min(expected.size(), actual.size()); ++index) {
        check(actual.get(index).equals(expected.get(index)), "Record " + index + " of partition "
            + partition + " is " + actual.get(index) + ", but on RocksDB " + expected.get(index));
      }
      check(actual.size() == expected.size(), "Partition " + partition + " has " + actual.size()
          + " records, but on RocksDB " + expected.size());
      committed += actual.size();
      written += topics.read(new TopicPartition(onWeir, partition), READ_UNCOMMITTED).size();
    }
    check(committed > sent, "There are only " + committed + " results of " + sent + " events");
    say("  All %,d committed results of %,d events equal RocksDB's, in order. %,d were aborted.",
        committed, sent, written - committed);
  }

  private List<String> output(String topic, int partition) throws Exception {
    return topics.read(new TopicPartition(topic, partition), READ_COMMITTED).stream()
        .map(record -> record.key() + ": " + record.value() + " at " + record.timestamp())
        .collect(Collectors.toList());
  }
}
