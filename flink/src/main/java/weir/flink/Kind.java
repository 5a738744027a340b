package weir.flink;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.streaming.api.operators.TimerSerializerSnapshot;
import org.apache.flink.util.StateMigrationException;
import weir.jvm.NativeBackend;
import weir.jvm.StateKind;

/** The kinds of state, each with the kind of Weir's that holds it. */
enum Kind {
  VALUE(StateKind.VALUE),
  LIST(StateKind.LIST),
  MAP(StateKind.MAP),
  REDUCING(StateKind.REDUCING),
  AGGREGATING(StateKind.AGGREGATING),
  EVENT_TIMERS(StateKind.EVENT_TIMERS),
  PROCESSING_TIMERS(StateKind.PROCESSING_TIMERS),
  ELEMENT_QUEUE(StateKind.MAP);

  private final StateKind held;

  Kind(StateKind held) {
    this.held = held;
  }

  static Kind of(StateMetaInfoSnapshot meta) throws StateMigrationException {
    switch (meta.getBackendStateType()) {
      case KEY_VALUE:
        return valueOf(meta.getOption(StateMetaInfoSnapshot.CommonOptionsKeys.KEYED_STATE_TYPE));
      case PRIORITY_QUEUE:
        TypeSerializerSnapshot<?> element = meta.getTypeSerializerSnapshot(
            StateMetaInfoSnapshot.CommonSerializerKeys.VALUE_SERIALIZER);
        if (!(element instanceof TimerSerializerSnapshot)) {
          return ELEMENT_QUEUE;
        }
        boolean processing = meta.getName().startsWith("_timer_state/processing_");
        return processing ? PROCESSING_TIMERS : EVENT_TIMERS;
      default:
        throw new StateMigrationException("Weir cannot hold the state '" + meta.getName()
            + "' of kind " + meta.getBackendStateType() + ".");
    }
  }

  /** Returns the state's number. Declaring it again may change its form and its TTL's length. */
  int declare(NativeBackend backend, StateMeta form, long ttl, long now) {
    return backend.declare(form.name, held, form.bytes, ttl, timestampOffset(), now);
  }

  /** Values are stored as the RocksDB backend encodes them: a map's start with a flag for null. */
  int timestampOffset() {
    return this == MAP ? 1 : 0;
  }

  boolean isQueue() {
    return isTimers() || this == ELEMENT_QUEUE;
  }

  boolean isTimers() {
    return this == EVENT_TIMERS || this == PROCESSING_TIMERS;
  }

  /** The serializer of what Weir stores as one value: for a collection, of one of its values. */
  TypeSerializer<?> valueSerializer(TypeSerializer<?> ofState) {
    switch (this) {
      case LIST:
        return ((ListSerializer<?>) ofState).getElementSerializer();
      case MAP:
        return ((MapSerializer<?, ?>) ofState).getValueSerializer();
      default:
        return ofState;
    }
  }
}
