package weir.flink;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.InstantiationUtil;
import weir.jvm.Scan;

/** Reads entries with the serializers of one layout, and writes them with those of another. */
final class Conversion {
  /** Converts one part of an entry. */
  interface Part {
    Part UNCHANGED = bytes -> bytes;

    byte[] convert(byte[] bytes) throws IOException;
  }

  private final Part key;
  private final Part namespace;
  private final Part mapKey;
  private final Part value;

  /** A value that gains a timestamp gets it from the clock. */
  Conversion(Layout from, Layout to, TtlTimeProvider clock) throws IOException {
    key = ofAddress(from.key(), to.key());
    namespace = ofAddress(from.namespace(), to.namespace());
    mapKey = ofAddress(from.mapKey(), to.mapKey());
    value = to.kind.isQueue() ? Part.UNCHANGED : ofValue(from, to, clock);
  }

  Scan.Entry apply(Scan.Entry entry) throws IOException {
    return entry.with(key.convert(entry.key), namespace.convert(entry.namespace),
        mapKey.convert(entry.mapKey), value.convert(entry.value));
  }

  /** An entry is found by these bytes, so they are written anew only if the serializers differ. */
  @SuppressWarnings("unchecked")
  static Part ofAddress(TypeSerializer<?> from, TypeSerializer<?> to) throws IOException {
    if (to == null || areAlike(from, to)) {
      return Part.UNCHANGED;
    }
    return bytes -> InstantiationUtil.serializeToByteArray(
        (TypeSerializer<Object>) to, from.deserialize(new DataInputDeserializer(bytes)));
  }

  static boolean areAlike(TypeSerializer<?> first, TypeSerializer<?> second) throws IOException {
    try {
      return Arrays.equals(MetaStream.snapshotOf(first), MetaStream.snapshotOf(second));
    } catch (RuntimeException e) {
      return false; // One of them only reads.
    }
  }

  private static Part ofValue(Layout from, Layout to, TtlTimeProvider clock) {
    ValueForm before = from.value();
    ValueForm after = to.value();
    DataOutputSerializer out = new DataOutputSerializer(256);
    return bytes -> {
      DataInputDeserializer in = new DataInputDeserializer(bytes);
      out.clear();
      if (to.kind == Kind.MAP) {
        if (in.readBoolean()) {
          return bytes;
        }
        out.writeBoolean(false);
      }
      Object value = before.serializer.deserialize(in);
      after.serializer.serialize(after.suit(value, clock.currentTimestamp()), out);
      return out.getCopyOfBuffer();
    };
  }
}
