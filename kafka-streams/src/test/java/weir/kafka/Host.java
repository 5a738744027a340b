package weir.kafka;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.internals.ClientUtils;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.processor.internals.metrics.StreamsMetricsImpl;
import org.apache.kafka.streams.state.internals.ThreadCache;
import org.apache.kafka.test.InternalMockProcessorContext;
import org.apache.kafka.test.MockRecordCollector;

/** Stands in for a task of Streams, with no broker: a folder, settings and metrics. */
public final class Host {
  public final Path folder;
  public final InternalMockProcessorContext<?, ?> context;

  /** The settings are names and values in turn. */
  public Host(Path folder, Object... settings) {
    this.folder = folder;
    Map<String, Object> all = new HashMap<>(Map.of(StreamsConfig.APPLICATION_ID_CONFIG, "app",
        StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, "127.0.0.1:1"));
    for (int i = 0; i < settings.length; i += 2) {
      all.put((String) settings[i], settings[i + 1]);
    }
    folder.toFile().mkdirs();
    StreamsMetricsImpl metrics = new StreamsMetricsImpl(new Metrics(), "client", Time.SYSTEM);
    MockRecordCollector collector = new MockRecordCollector();
    context = new InternalMockProcessorContext<>(folder.toFile(), Serdes.Bytes(),
        Serdes.ByteArray(), metrics, new ClientUtils.QuietStreamsConfig(all), () -> collector,
        new ThreadCache(new LogContext(), 1 << 16, metrics), Time.SYSTEM);
    context.setRecordContext(new ProcessorRecordContext(0, 0, 0, "input", new RecordHeaders()));
  }

  public static TopicPartition changelogOf(StateStore store) {
    return new TopicPartition("app-" + store.name() + "-changelog", 0);
  }

  /** As a store that has a changelog. */
  public <S extends StateStore> S open(S store) {
    context.addChangelogForStore(store.name(), changelogOf(store).topic());
    store.init(context, store);
    return store;
  }

  public static void commit(StateStore store, long offset) {
    store.commit(Map.of(changelogOf(store), offset));
  }

  /** Summed over the stores. */
  public long metric(String name) {
    return context.metrics().metrics().entrySet().stream()
        .filter(metric -> metric.getKey().name().equals(name))
        .mapToLong(metric -> ((Number) metric.getValue().metricValue()).longValue())
        .sum();
  }
}
