package weir.flink;

import org.apache.flink.api.common.typeutils.CompositeTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializerSnapshot;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredStateMetaInfoBase;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.runtime.state.ttl.TtlStateFactory;
import org.apache.flink.util.StateMigrationException;

/** Flink's verdict on the serializers that a job brings to one stored form of a state. */
final class SerializerChange {
  /** The job's serializers, reconfigured where that suits the stored form. */
  final Layout suited;
  /** Whether the job's serializers read the form without being reconfigured. */
  final boolean fitsAsIs;
  /** Whether even the suited ones cannot read it. */
  final boolean migrates;

  private SerializerChange(RegisteredStateMetaInfoBase suited, boolean fitsAsIs, boolean migrates)
      throws StateMigrationException {
    this.suited = new Layout(suited);
    this.fitsAsIs = fitsAsIs;
    this.migrates = migrates;
  }

  /** Fails unless at most the values need migration. */
  static SerializerChange of(StateMetaInfoSnapshot stored, Layout own)
      throws StateMigrationException {
    checkKind(stored, own);
    return own.kind.isQueue()
        ? ofQueue(stored, own.whole())
        : ofState(stored, own.namespace(), own.whole());
  }

  static void checkKind(StateMetaInfoSnapshot stored, Layout own) throws StateMigrationException {
    if (Kind.of(stored) != own.kind) {
      throw refusal(stored, "it is of kind " + Kind.of(stored) + ", not " + own.kind);
    }
  }

  private static <T> SerializerChange ofQueue(StateMetaInfoSnapshot stored,
      TypeSerializer<T> serializer) throws StateMigrationException {
    RegisteredPriorityQueueStateBackendMetaInfo<T> meta =
        new RegisteredPriorityQueueStateBackendMetaInfo<>(stored);
    TypeSerializerSchemaCompatibility<T> verdict = meta.updateElementSerializer(serializer);
    if (!keepsBytes(verdict)) {
      throw refusal(stored, "a queue's serializer cannot change its bytes");
    }
    return new SerializerChange(meta, verdict.isCompatibleAsIs(), false);
  }

  private static <N, V> SerializerChange ofState(StateMetaInfoSnapshot stored,
      TypeSerializer<N> namespaceSerializer, TypeSerializer<V> serializer)
      throws StateMigrationException {
    RegisteredKeyValueStateBackendMetaInfo<N, V> meta =
        new RegisteredKeyValueStateBackendMetaInfo<>(stored);
    TypeSerializerSchemaCompatibility<N> onNamespaces =
        meta.updateNamespaceSerializer(namespaceSerializer);
    if (!keepsBytes(onNamespaces)) {
      throw refusal(stored, "the new namespace serializer must be compatible without migration");
    }
    TypeSerializerSchemaCompatibility<V> onValues = meta.updateStateSerializer(serializer);
    if (onValues.isIncompatible() && switchesOnlyTheTtl(stored, serializer)) {
      return new SerializerChange(new RegisteredKeyValueStateBackendMetaInfo<>(meta.getStateType(),
          meta.getName(), meta.getNamespaceSerializer(), serializer), false, true);
    } else if (onValues.isIncompatible()) {
      throw refusal(stored, "the new serializer " + serializer + " is incompatible");
    }
    boolean migrates = onValues.isCompatibleAfterMigration();
    if (migrates && Kind.of(stored) == Kind.MAP && !keepsMapKeys(meta)) {
      throw refusal(stored, "a map's values can migrate, but its keys cannot");
    }
    return new SerializerChange(
        meta, onNamespaces.isCompatibleAsIs() && onValues.isCompatibleAsIs(), migrates);
  }

  /**
   * Flink allows that from 2.1 on. On 2.0 it is needed too, since the other backends, and Weir
   * 0.1.0, store State V2 without the timestamps of its TTL.
   */
  private static boolean switchesOnlyTheTtl(StateMetaInfoSnapshot stored, TypeSerializer<?> own)
      throws StateMigrationException {
    if (!Lines.RUNNING.equals("2.0")) {
      return false;
    }
    TypeSerializerSnapshot<?> before = stored.getTypeSerializerSnapshot(
        StateMetaInfoSnapshot.CommonSerializerKeys.VALUE_SERIALIZER);
    TypeSerializerSnapshot<?> after = own.snapshotConfiguration();
    Kind kind = Kind.of(stored);
    if (kind == Kind.MAP && !verdict(part(before, 0), part(after, 0)).isCompatibleAsIs()) {
      return false;
    } else if (kind == Kind.MAP || kind == Kind.LIST) {
      before = part(before, kind == Kind.MAP ? 1 : 0);
      after = part(after, kind == Kind.MAP ? 1 : 0);
    }
    boolean hadTtl = before instanceof TtlStateFactory.TtlSerializerSnapshot;
    boolean hasTtl = after instanceof TtlStateFactory.TtlSerializerSnapshot;
    before = hadTtl ? part(before, 1) : before;
    after = hasTtl ? part(after, 1) : after;
    return hadTtl != hasTtl && !verdict(before, after).isIncompatible();
  }

  private static TypeSerializerSnapshot<?> part(TypeSerializerSnapshot<?> whole, int place) {
    return ((CompositeTypeSerializerSnapshot<?, ?>) whole).getNestedSerializerSnapshots()[place];
  }

  @SuppressWarnings("unchecked")
  private static <T> TypeSerializerSchemaCompatibility<T> verdict(
      TypeSerializerSnapshot<?> before, TypeSerializerSnapshot<T> after) {
    return after.resolveSchemaCompatibility((TypeSerializerSnapshot<T>) before);
  }

  @SuppressWarnings("unchecked")
  private static <M> boolean keepsMapKeys(RegisteredKeyValueStateBackendMetaInfo<?, ?> meta) {
    MapSerializerSnapshot<M, ?> before =
        (MapSerializerSnapshot<M, ?>) meta.getPreviousStateSerializerSnapshot();
    MapSerializer<M, ?> after = (MapSerializer<M, ?>) meta.getStateSerializer();
    return keepsBytes(after.getKeySerializer().snapshotConfiguration()
        .resolveSchemaCompatibility(before.getKeySerializerSnapshot()));
  }

  static boolean keepsBytes(TypeSerializerSchemaCompatibility<?> verdict) {
    return verdict.isCompatibleAsIs() || verdict.isCompatibleWithReconfiguredSerializer();
  }

  private static StateMigrationException refusal(StateMetaInfoSnapshot stored, String cause) {
    return new StateMigrationException(
        "Cannot restore the state '" + stored.getName() + "': " + cause + ".");
  }
}
