package weir.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.AggregationWithHeaders;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.ValueAndTimestamp;
import org.apache.kafka.streams.state.ValueTimestampHeaders;
import org.apache.kafka.test.InternalMockProcessorContext;

/** Writes the snapshots of tests/kafka/fixtures, through Kafka's own serdes and store layers. */
public final class MakeFixtures {
  private static final long NOON = 1_700_049_600_000L;
  private static final long MINUTE = 60_000;
  private static final Duration RETENTION = Duration.ofMinutes(10);
  private static final Duration WINDOW = Duration.ofMinutes(1);

  private final String folder;

  private MakeFixtures(String folder) {
    this.folder = folder;
  }

  /** Takes the folder that is to hold them. */
  public static void main(String[] arguments) throws IOException {
    MakeFixtures maker = new MakeFixtures(Path.of(arguments[0]).toAbsolutePath().toString());
    maker.writeKeyValues();
    maker.writeWindows();
    maker.writeSessions();
  }

  private void writeKeyValues() throws IOException {
    write(Stores.timestampedKeyValueStoreBuilder(
        WeirStores.persistentTimestampedKeyValueStore("counts"), Serdes.String(), Serdes.Long()),
        store -> {
          store.put("alice", ValueAndTimestamp.make(3L, NOON));
          store.put("bob", ValueAndTimestamp.make(-7L, NOON + 1));
          store.put("carol", ValueAndTimestamp.make(1L, NOON + 2));
          store.put("zo\u00eb", ValueAndTimestamp.make(Long.MAX_VALUE, NOON + 3));
          store.delete("carol");
        });
    write(Stores.timestampedKeyValueStoreWithHeadersBuilder(
        WeirStores.persistentTimestampedKeyValueStoreWithHeaders("orders"), Serdes.Long(),
        Serdes.String()), store -> {
          store.put(1L, ValueTimestampHeaders.make(
              "{\"price\": 10.50, \"items\": [\"hat\", \"sock\"]}", NOON, headers()));
          store.put(-2L, ValueTimestampHeaders.make(
              "{\"price\": 9, \"items\": []}", NOON + 1, new RecordHeaders()));
        });
  }

  private void writeWindows() throws IOException {
    write(Stores.timestampedWindowStoreBuilder(
        WeirStores.persistentTimestampedWindowStore("clicks", RETENTION, WINDOW, false),
        Serdes.String(), Serdes.Integer()), store -> {
          store.put("alice", ValueAndTimestamp.make(1, NOON + 5), NOON);
          store.put("alice", ValueAndTimestamp.make(2, NOON + MINUTE + 5), NOON + MINUTE);
          store.put("bob", ValueAndTimestamp.make(3, NOON + 2 * MINUTE), NOON + 2 * MINUTE);
          // The first window expires by so small a step that it stays in the files.
          store.put("nobody", null, NOON + 10 * MINUTE - 1);
          store.put("alice", ValueAndTimestamp.make(4, NOON + 10 * MINUTE), NOON + 10 * MINUTE);
        });
    write(Stores.windowStoreBuilder(
        WeirStores.persistentWindowStore("joined", RETENTION, WINDOW, true), Serdes.Short(),
        Serdes.Float()), store -> {
          store.put((short) -5, 1.5f, NOON);
          store.put((short) -5, -0.1f, NOON);
          store.put((short) 7, Float.NaN, NOON + 1);
        });
  }

  private void writeSessions() throws IOException {
    UUID visitor = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");
    write(Stores.sessionStoreWithHeadersBuilder(
        WeirStores.persistentSessionStoreWithHeaders("visits", RETENTION), Serdes.UUID(),
        Serdes.Double()), store -> {
          store.put(new Windowed<>(visitor, new SessionWindow(NOON, NOON + 500)),
              AggregationWithHeaders.make(2.5, headers()));
          store.put(new Windowed<>(visitor, new SessionWindow(NOON + MINUTE, NOON + 2 * MINUTE)),
              AggregationWithHeaders.make(-0.25, new RecordHeaders()));
        });
  }

  private static Headers headers() {
    return new RecordHeaders().add("trace", "a1".getBytes(UTF_8)).add("trace", new byte[] {-1})
        .add("none", null);
  }

  private <S extends StateStore> void write(StoreBuilder<S> builder, Consumer<S> fill)
      throws IOException {
    Path task = Files.createTempDirectory("weir-fixtures");
    InternalMockProcessorContext<?, ?> context = new InternalMockProcessorContext<>(task.toFile(),
        new StreamsConfig(Map.of(StreamsConfig.APPLICATION_ID_CONFIG, "shop",
            StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "localhost:9092", WeirConfig.SNAPSHOTS, folder,
            Setting.CHANGELOG, new FakeChangelog())));
    String topic = "shop-" + builder.name() + "-changelog";
    context.addChangelogForStore(builder.name(), topic);
    context.setRecordContext(
        new ProcessorRecordContext(NOON, 17, 0, "web.in", new RecordHeaders()));
    S store = builder.withLoggingDisabled().build();
    store.init(context, store);
    fill.accept(store);
    store.commit(Map.of(new TopicPartition(topic, 0), 41L));
    store.close();
    Snapshots.delete(task);
  }
}
