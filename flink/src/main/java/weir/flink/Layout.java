package weir.flink;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.RegisteredKeyValueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredPriorityQueueStateBackendMetaInfo;
import org.apache.flink.runtime.state.RegisteredStateMetaInfoBase;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.StateMigrationException;

/** A state's serializers, by the part of an entry that each writes. */
final class Layout {
  final RegisteredStateMetaInfoBase meta;
  final Kind kind;

  Layout(RegisteredStateMetaInfoBase meta) throws StateMigrationException {
    this(meta, Kind.of(meta.snapshot()));
  }

  private Layout(RegisteredStateMetaInfoBase meta, Kind kind) {
    this.meta = meta;
    this.kind = kind;
  }

  /** The serializers that read what was stored in this form. They may be unable to do more. */
  static Layout restore(StateMeta form, ClassLoader userCode)
      throws IOException, StateMigrationException {
    StateMetaInfoSnapshot stored = form.read(userCode);
    return new Layout(RegisteredStateMetaInfoBase.fromMetaInfoSnapshot(stored), Kind.of(stored));
  }

  /** It changes with use: the serializer of a POJO learns each subclass when it first meets it. */
  StateMeta form() throws IOException {
    return StateMeta.of(meta.snapshot());
  }

  /**
   * Null if the serializers only read. Restored ones may also write another form than they read, as
   * Avro's do.
   */
  StateMeta writableForm() throws IOException {
    try {
      return form();
    } catch (RuntimeException e) {
      return null;
    }
  }

  /** Of the state as Flink sees it: a value, a whole list or map, or an element of a queue. */
  TypeSerializer<?> whole() {
    return kind.isQueue()
        ? ((RegisteredPriorityQueueStateBackendMetaInfo<?>) meta).getElementSerializer()
        : ((RegisteredKeyValueStateBackendMetaInfo<?, ?>) meta).getStateSerializer();
  }

  /** Null for all but timers. The others use the backend's. */
  TypeSerializer<?> key() {
    return kind.isTimers() ? ((TimerSerializer<?, ?>) whole()).getKeySerializer() : null;
  }

  /** Null if the entries have none. So are the next two. */
  TypeSerializer<?> namespace() {
    if (kind.isQueue()) {
      return kind.isTimers() ? ((TimerSerializer<?, ?>) whole()).getNamespaceSerializer() : null;
    }
    return ((RegisteredKeyValueStateBackendMetaInfo<?, ?>) meta).getNamespaceSerializer();
  }

  TypeSerializer<?> mapKey() {
    if (kind == Kind.MAP) {
      return ((MapSerializer<?, ?>) whole()).getKeySerializer();
    }
    return kind == Kind.ELEMENT_QUEUE ? whole() : null;
  }

  ValueForm value() {
    return kind.isQueue() ? null : new ValueForm(kind.valueSerializer(whole()));
  }

  /** Whether each value carries the timestamp of a TTL. */
  boolean hasTimestamps() {
    return !kind.isQueue() && value().hasTimestamps;
  }
}
