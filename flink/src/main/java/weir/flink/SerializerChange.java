package weir.flink;

import java.io.IOException;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializerSnapshot;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.ttl.TtlAwareSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.FunctionWithException;

/** Flink's verdict on the serializers that a job brings to a stored state. */
final class SerializerChange<N, V> {
  /** Has the serializers to use, which may be reconfigured ones. */
  final RegisteredKeyValueStateBackendMetaInfo<N, V> meta;
  final TypeSerializerSchemaCompatibility<V> verdict;
  private final Kind kind;

  /** Fails unless at most the values need migration. */
  SerializerChange(StateMetaInfoSnapshot stored, StateDescriptor<?, V> descriptor,
      TypeSerializer<N> namespaceSerializer, TypeSerializer<V> serializer)
      throws StateMigrationException {
    kind = Kind.of(stored);
    if (kind.isQueue()) {
      throw refusal(stored, "it is a timer queue");
    }
    meta = new RegisteredKeyValueStateBackendMetaInfo<>(stored);
    if (!keepsBytes(meta.updateNamespaceSerializer(namespaceSerializer))) {
      throw refusal(stored, "the new namespace serializer must be compatible without migration");
    }
    meta.checkStateMetaInfo(descriptor);
    verdict = meta.updateStateSerializer(serializer);
    if (verdict.isIncompatible()) {
      throw refusal(stored, "the new serializer " + serializer + " is incompatible");
    }
    if (kind == Kind.MAP && verdict.isCompatibleAfterMigration() && !keepsMapKeys()) {
      throw refusal(stored, "a map's values can migrate, but its keys cannot");
    }
  }

  static boolean keepsBytes(TypeSerializerSchemaCompatibility<?> verdict) {
    return verdict.isCompatibleAsIs() || verdict.isCompatibleWithReconfiguredSerializer();
  }

  static StateMigrationException refusal(StateMetaInfoSnapshot stored, String cause) {
    return new StateMigrationException(
        "Cannot restore the state '" + stored.getName() + "': " + cause + ".");
  }

  @SuppressWarnings("unchecked")
  private <M> boolean keepsMapKeys() {
    MapSerializerSnapshot<M, ?> before =
        (MapSerializerSnapshot<M, ?>) meta.getPreviousStateSerializerSnapshot();
    MapSerializer<M, ?> after = (MapSerializer<M, ?>) meta.getStateSerializer();
    return after.getKeySerializer().snapshotConfiguration()
        .resolveSchemaCompatibility(before.getKeySerializerSnapshot())
        .isCompatibleAsIs();
  }

  /** Converts one value, list element or map value, adding or removing a TTL's timestamp. */
  FunctionWithException<byte[], byte[], IOException> converter(TtlTimeProvider clock) {
    if (verdict.isCompatibleAsIs()) {
      return value -> value;
    }
    TtlAwareSerializer<Object, ?> before = ofValue(meta.getPreviousStateSerializer());
    TtlAwareSerializer<Object, ?> after = ofValue(meta.getStateSerializer());
    DataOutputSerializer out = new DataOutputSerializer(256);
    return value -> {
      DataInputDeserializer in = new DataInputDeserializer(value);
      out.clear();
      if (kind == Kind.MAP) {
        if (in.readBoolean()) {
          return value;
        }
        out.writeBoolean(false);
      }
      after.migrateValueFromPriorSerializer(before, () -> before.deserialize(in), out, clock);
      return out.getCopyOfBuffer();
    };
  }

  @SuppressWarnings("unchecked")
  private TtlAwareSerializer<Object, ?> ofValue(TypeSerializer<V> ofState) {
    return (TtlAwareSerializer<Object, ?>)
        TtlAwareSerializer.wrapTtlAwareSerializer(kind.valueSerializer(ofState));
  }
}
