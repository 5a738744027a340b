package weir.flink.jobs;

import java.io.Serializable;
import java.util.SplittableRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A stream of events that is the same on every run. */
final class Workload implements Serializable {
  private static final long serialVersionUID = 1L;

  final long events;
  final long keys;
  /** A window's slide, gap or size, in events. */
  final long span;
  private final boolean skewed;
  private final int payloadBytes;

  private Workload(long events, long keys, long span, boolean skewed, int payloadBytes) {
    this.events = events;
    this.keys = keys;
    this.span = span;
    this.skewed = skewed;
    this.payloadBytes = payloadBytes;
  }

  /** Small records, half of which go to an eighth of the keys. */
  static Workload skewed(long events, long keys, long span) {
    return new Workload(events, keys, span, true, 16);
  }

  /** Large records with no hot keys: the worst case for state that outgrows memory. */
  static Workload uniform(long events, long keys, long span) {
    return new Workload(events, keys, span, false, 1000);
  }

  Workload scaled(double factor) {
    return new Workload(
        scale(events, factor), scale(keys, factor), scale(span, factor), skewed, payloadBytes);
  }

  private static long scale(long count, double factor) {
    return Math.max(1, Math.round(count * factor));
  }

  /** One event in ten has a payload that differs from the usual one of its key. */
  private Event event(long index) {
    SplittableRandom random = new SplittableRandom(index);
    double place = random.nextDouble();
    long key = (long) (keys * (skewed ? place * place * place : place));
    byte[] payload = new byte[payloadBytes];
    new SplittableRandom(random.nextInt(10) == 0 ? ~index : key).nextBytes(payload);
    return new Event(key, index, random.nextLong(10_000), payload);
  }

  /** In time order, from one subtask, so that no event is ever late. */
  DataStream<Event> stream(StreamExecutionEnvironment env) {
    return env.fromSequence(0, events - 1).setParallelism(1)
        .map(this::event).returns(Event.class).setParallelism(1)
        .assignTimestampsAndWatermarks(WatermarkStrategy.<Event>forMonotonousTimestamps()
            .withTimestampAssigner((event, previous) -> event.time()));
  }
}
