package weir.kafka;

import java.time.Duration;
import java.util.Objects;
import java.util.Properties;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.internals.ClientUtils;

/** Each stateful operator of the DSL, from the topics "left" and "right" to "output". */
public enum Topologies {
  COUNT((left, right) -> left.groupByKey().count().toStream()),
  TUMBLING((left, right) -> left.groupByKey().windowedBy(tumbling()).count().toStream()),
  HOPPING((left, right) -> left.groupByKey().windowedBy(hopping()).count().toStream()),
  SLIDING((left, right) -> left.groupByKey().windowedBy(sliding()).count().toStream()),
  SESSIONS((left, right) -> left.groupByKey().windowedBy(sessions()).count().toStream()),
  CLOSED_TUMBLING((left, right) -> left.groupByKey().windowedBy(tumbling())
      .emitStrategy(EmitStrategy.onWindowClose()).count().toStream()),
  CLOSED_HOPPING((left, right) -> left.groupByKey().windowedBy(hopping())
      .emitStrategy(EmitStrategy.onWindowClose()).count().toStream()),
  CLOSED_SLIDING((left, right) -> left.groupByKey().windowedBy(sliding())
      .emitStrategy(EmitStrategy.onWindowClose()).count().toStream()),
  CLOSED_SESSIONS((left, right) -> left.groupByKey().windowedBy(sessions())
      .emitStrategy(EmitStrategy.onWindowClose()).count().toStream()),
  STREAM_JOIN((left, right) -> left.join(right, Topologies::pair, joinWindow())),
  OUTER_JOIN((left, right) -> left.outerJoin(right, Topologies::pair, joinWindow())),
  STREAM_TABLE_JOIN((left, right) -> left.leftJoin(right.toTable(), Topologies::pair)),
  TABLE_JOIN((left, right) ->
      left.toTable().outerJoin(right.toTable(), Topologies::pair).toStream()),
  /** A value starts with another key, and then a slash. */
  FOREIGN_KEY_JOIN((left, right) -> left.toTable()
      .join(right.toTable(), value -> value.substring(0, value.indexOf('/')), Topologies::pair)
      .toStream());

  private static final Duration SIZE = Duration.ofSeconds(10);
  private static final Duration GRACE = Duration.ofSeconds(5);

  private final BiFunction<KStream<String, String>, KStream<String, String>,
      KStream<?, ?>> operator;

  Topologies(BiFunction<KStream<String, String>, KStream<String, String>, KStream<?, ?>> operator) {
    this.operator = operator;
  }

  /** Keys and values are strings. */
  public Topology build(Properties settings) {
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    StreamsBuilder builder =
        new StreamsBuilder(new TopologyConfig(new ClientUtils.QuietStreamsConfig(settings)));
    operator.apply(builder.stream("left"), builder.stream("right"))
        .map((key, value) -> KeyValue.pair(key.toString(), Objects.toString(value, null)))
        .to("output");
    return builder.build(settings);
  }

  private static String pair(String left, String right) {
    return left + "+" + right;
  }

  private static TimeWindows tumbling() {
    return TimeWindows.ofSizeAndGrace(SIZE, GRACE);
  }

  private static TimeWindows hopping() {
    return tumbling().advanceBy(SIZE.dividedBy(4));
  }

  private static SlidingWindows sliding() {
    return SlidingWindows.ofTimeDifferenceAndGrace(SIZE, GRACE);
  }

  private static SessionWindows sessions() {
    return SessionWindows.ofInactivityGapAndGrace(SIZE, GRACE);
  }

  private static JoinWindows joinWindow() {
    return JoinWindows.ofTimeDifferenceAndGrace(SIZE, GRACE);
  }
}
