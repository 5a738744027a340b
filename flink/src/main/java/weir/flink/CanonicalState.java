package weir.flink;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.util.StateMigrationException;

/** What it takes to convert one state's entries to and from those of a canonical savepoint. */
final class CanonicalState {
  static final byte LIST_DELIMITER = ',';

  final Kind kind;
  /** Null for a queue. */
  final TypeSerializer<?> namespaceSerializer;
  /** Whether the key and the namespace are each followed by their length. */
  final boolean hasLengths;
  private final StateMetaInfoSnapshot meta;

  CanonicalState(StateMetaInfoSnapshot meta, TypeSerializer<?> keySerializer)
      throws StateMigrationException {
    this.meta = meta;
    kind = Kind.of(meta);
    namespaceSerializer = kind.isQueue()
        ? null
        : serializer(StateMetaInfoSnapshot.CommonSerializerKeys.NAMESPACE_SERIALIZER);
    hasLengths = !kind.isQueue()
        && CompositeKeySerializationUtils.isAmbiguousKeyPossible(
            keySerializer, namespaceSerializer);
  }

  /** What the keys of a group start with. */
  static byte[] prefixOf(int group, int keyGroups) {
    byte[] prefix =
        new byte[CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(keyGroups)];
    CompositeKeySerializationUtils.serializeKeyGroup(group, prefix);
    return prefix;
  }

  /** Of a value, a list element, a map's value or a timer. */
  TypeSerializer<?> valueSerializer() {
    return kind.valueSerializer(
        serializer(StateMetaInfoSnapshot.CommonSerializerKeys.VALUE_SERIALIZER));
  }

  /** Of a map's keys. */
  TypeSerializer<?> mapKeySerializer() {
    return ((MapSerializer<?, ?>)
        serializer(StateMetaInfoSnapshot.CommonSerializerKeys.VALUE_SERIALIZER)).getKeySerializer();
  }

  /** Whether each value carries the timestamp of a TTL. */
  boolean hasTimestamps() {
    return !kind.isQueue() && new ValueForm(valueSerializer()).hasTimestamps;
  }

  /** Only the snapshot of a running job has serializers at hand. */
  private TypeSerializer<?> serializer(StateMetaInfoSnapshot.CommonSerializerKeys role) {
    TypeSerializer<?> live = meta.getTypeSerializer(role.toString());
    return live != null ? live : meta.getTypeSerializerSnapshot(role).restoreSerializer();
  }
}
