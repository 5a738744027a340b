package weir.jvm;

/** What a request asks of a state. jvm/native/requests.h has the same order. */
public enum Verb {
  /** Replies with a value, a map's value, a list's elements as pieces, or the first timer. */
  GET,
  /** Replaces a value, a map's value or a whole list, unless memory has the same bytes. */
  PUT,
  /** Writes a value or a map's value without a look at the old one, appends, or adds a timer. */
  ADD,
  /** Removes a map's entry or a timer. */
  REMOVE,
  CLEAR,
  /** Moves the lists of the namespaces in the payload to the end of this one. */
  MERGE,
  /** Replies with a number of a map's keys and values as pieces, starting at the map key. */
  SCAN,
  /** Removes the first timer, and replies with the next. */
  POP,
  /**
   * Prefetches for the requests in the payload, which may be of any states, and then runs them.
   * jvm/native/batch.h has the format.
   */
  BATCH
}
