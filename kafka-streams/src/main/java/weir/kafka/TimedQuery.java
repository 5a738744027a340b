package weir.kafka;

/** As in kafka-streams/native/timed_store.h. A null key leaves that end open. */
final class TimedQuery {
  byte[] firstKey;
  byte[] lastKey;
  long earliest;
  long latest;
  long highestRank = Long.MAX_VALUE;
  boolean byTime;
  boolean backwards;
  Entry after;
}
