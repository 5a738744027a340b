package weir.flink;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlValue;

/** The serializer of a value, a list's element or a map's value, with or without a TTL. */
final class ValueForm {
  final TypeSerializer<Object> serializer;
  final boolean hasTimestamps;

  @SuppressWarnings("unchecked")
  ValueForm(TypeSerializer<?> ofValue) {
    serializer = (TypeSerializer<Object>) ofValue;
    hasTimestamps = Line.hasTimestamps(ofValue);
  }

  /** The value of any form as this one takes it. The time is for one that has none. */
  Object suit(Object value, long time) {
    if (value instanceof TtlValue) {
      return hasTimestamps ? value : ((TtlValue<?>) value).getUserValue();
    }
    return hasTimestamps ? new TtlValue<>(value, time) : value;
  }
}
