package weir.jvm;

/** The kinds of keyed state, in the order of StateKind in weir/descriptor.h. */
public enum StateKind {
  VALUE, LIST, MAP, REDUCING, AGGREGATING, EVENT_TIMERS, PROCESSING_TIMERS
}
