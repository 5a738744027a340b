package weir.kafka.bench;

import java.nio.file.Paths;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.FailOnInvalidTimestamp;
import weir.kafka.Topologies;

/** A whole application with Streams' defaults, from its first record to its close. */
final class TopologyTrial {
  private static final AtomicLong INPUTS = new AtomicLong();

  private TopologyTrial() {}

  /** Streams asks it once for each record that it takes in. */
  public static final class Counting extends FailOnInvalidTimestamp {
    @Override
    public long extract(ConsumerRecord<Object, Object> record, long partitionTime) {
      if (record.topic().equals("left")) {
        INPUTS.incrementAndGet();
      }
      return super.extract(record, partitionTime);
    }
  }

  /** The arguments are a folder, a contender, the memory, a broker, a topology, and its records. */
  public static void main(String[] arguments) {
    Topologies topology = Topologies.valueOf(arguments[4]);
    long records = Long.parseLong(arguments[5]);
    Properties settings = Application.settings(Paths.get(arguments[0]),
        Contender.valueOf(arguments[1]), Long.parseLong(arguments[2]), arguments[3], arguments[4]);
    settings.put(StreamsConfig.DEFAULT_TIMESTAMP_EXTRACTOR_CLASS_CONFIG, Counting.class);
    // Some scans of stores in memory take time in proportion to all entries.
    double seconds = Contender.valueOf(arguments[1]) == Contender.MEMORY ? 5 : Double.MAX_VALUE;
    Meter meter;
    try (Application application = new Application(topology.build(settings), settings)) {
      application.streams.start();
      application.await(() -> INPUTS.get() > 0);
      meter = new Meter();
      application.await(() -> INPUTS.get() >= records || meter.wallSeconds() > seconds);
    }
    Meter.report("cpu", meter.cpuSeconds() * 1e6 / INPUTS.get());
    Meter.report("wall", meter.wallSeconds() * 1e6 / INPUTS.get());
  }
}
