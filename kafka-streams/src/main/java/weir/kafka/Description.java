package weir.kafka;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.query.Position;

/**
 * What a snapshot records beside its entries, as lines of name=value. docs/formats.md lists them.
 * Kafka allows neither character of that syntax in the name of a topic.
 */
final class Description {
  static final String STREAM_TIME = "stream.time";
  static final String NEXT_RANK = "next.rank";
  static final String SAMPLED_KEYS = "sampled.keys";
  static final String CURRENT_AT = "current.at";
  private static final String ENGINE = "engine";
  private static final String KAFKA_STREAMS = "kafka-streams";
  private static final String TOPIC_ID = "topic.id";
  private static final String OFFSET = "offset.";
  private static final String POSITION = "position.";

  private final SortedMap<String, String> lines = new TreeMap<>();

  /** Of an empty store. */
  Description(Layout layout) {
    lines.put(ENGINE, KAFKA_STREAMS);
    lines.putAll(layout.traits());
  }

  Description(String text) {
    text.lines().map(line -> line.split("=", 2)).filter(line -> line.length == 2)
        .forEach(line -> lines.put(line[0], line[1]));
  }

  /** Why the entries cannot serve a store with this layout. */
  Optional<String> conflictWith(Layout layout) {
    if (!KAFKA_STREAMS.equals(lines.get(ENGINE))) {
      return Optional.of("it is not of a Kafka Streams store");
    }
    return layout.traits().entrySet().stream()
        .filter(trait -> !trait.getValue().equals(lines.get(trait.getKey())))
        .map(trait -> "it has " + trait.getKey() + "=" + lines.get(trait.getKey())
            + ", and the store now " + trait.getValue())
        .findFirst();
  }

  long number(String name, long otherwise) {
    return lines.containsKey(name) ? Long.parseLong(lines.get(name)) : otherwise;
  }

  void setNumber(String name, long number) {
    lines.put(name, Long.toString(number));
  }

  /** Of the changelog. Empty if there was no broker, or it did not say. */
  String topicId() {
    return lines.getOrDefault(TOPIC_ID, "");
  }

  void setTopicId(String id) {
    lines.put(TOPIC_ID, id);
  }

  Map<TopicPartition, Long> offsets() {
    return offsets(OFFSET);
  }

  void setOffsets(Map<TopicPartition, Long> offsets) {
    offsets.forEach((at, offset) -> setNumber(OFFSET + at.topic() + "." + at.partition(), offset));
  }

  Position position() {
    Position position = Position.emptyPosition();
    offsets(POSITION)
        .forEach((at, offset) -> position.withComponent(at.topic(), at.partition(), offset));
    return position;
  }

  void setPosition(Position position) {
    for (String topic : position.getTopics()) {
      position.getPartitionPositions(topic)
          .forEach((partition, offset) -> setNumber(POSITION + topic + "." + partition, offset));
    }
  }

  private Map<TopicPartition, Long> offsets(String prefix) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    lines.forEach((name, offset) -> {
      if (name.startsWith(prefix)) {
        int dot = name.lastIndexOf('.');
        int partition = Integer.parseInt(name.substring(dot + 1));
        offsets.put(new TopicPartition(name.substring(prefix.length(), dot), partition),
            Long.parseLong(offset));
      }
    });
    return offsets;
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    lines.forEach((name, value) -> text.append(name).append('=').append(value).append('\n'));
    return text.toString();
  }
}
