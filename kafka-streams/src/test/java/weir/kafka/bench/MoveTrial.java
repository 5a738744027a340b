package weir.kafka.bench;

import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Properties;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import weir.kafka.WeirConfig;

/** A task with a large table, which is built in one folder and then started in an empty one. */
final class MoveTrial {
  private static final int PROBES = 1000;

  private MoveTrial() {}

  /** The arguments are a folder, a contender, the memory, a broker, a root, and the records. */
  public static void main(String[] arguments) {
    int records = Integer.parseInt(arguments[5]);
    Function<String, Application> in = place -> {
      Properties settings = Application.settings(Paths.get(arguments[0], place),
          Contender.valueOf(arguments[1]), Long.parseLong(arguments[2]), arguments[3], "move");
      settings.put(WeirConfig.SNAPSHOTS, arguments[4]);
      settings.put(WeirConfig.SNAPSHOT_INTERVAL_MS, 10_000);
      StreamsBuilder builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(settings)));
      builder.table("table", Consumed.with(Serdes.Bytes(), Serdes.ByteArray()),
          Materialized.as("store"));
      settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 5_000);
      return new Application(builder.build(), settings);
    };

    try (Application first = in.apply("first")) {
      first.streams.start();
      first.awaitRunning();
      first.await(() -> storeOf(first).get(Workload.key(records - 1)) != null);
    }

    Meter meter = new Meter();
    try (Application second = in.apply("second")) {
      second.streams.start();
      second.awaitRunning();
      long checksum = Arrays.hashCode(storeOf(second).get(Workload.key(records - 1)));
      Meter.report("wall", meter.wallSeconds());
      for (long i = 0; i < PROBES; ++i) {
        Bytes key = Workload.key((int) (i * records / PROBES));
        checksum += Arrays.hashCode(storeOf(second).get(key));
      }
      Meter.report("probed", meter.wallSeconds());
      Meter.report("checksum", checksum);
    }
  }

  private static ReadOnlyKeyValueStore<Bytes, byte[]> storeOf(Application application) {
    return application.streams.store(
        StoreQueryParameters.fromNameAndType("store", QueryableStoreTypes.keyValueStore()));
  }
}
