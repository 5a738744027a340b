package weir.flink;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;
import org.apache.flink.streaming.api.operators.TimerSerializerSnapshot;
import org.apache.flink.util.StateMigrationException;

/** The kinds of state, each with the number of the StateKind in weir/descriptor.h that holds it. */
enum Kind {
  VALUE(0),
  LIST(1),
  MAP(2),
  REDUCING(3),
  AGGREGATING(4),
  EVENT_TIMERS(5),
  PROCESSING_TIMERS(6),
  ELEMENT_QUEUE(2);

  final int number;

  Kind(int number) {
    this.number = number;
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
