package weir.flink.jobs;

import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.java.tuple.Tuple3;

/** The number of events, the sum of their amounts and the greatest payload, in any order. */
final class Totals implements AggregateFunction<Event, Tuple3<Long, Long, byte[]>, Long> {
  private static final long serialVersionUID = 1L;

  @Override
  public Tuple3<Long, Long, byte[]> createAccumulator() {
    return Tuple3.of(0L, 0L, new byte[0]);
  }

  @Override
  public Tuple3<Long, Long, byte[]> add(Event event, Tuple3<Long, Long, byte[]> totals) {
    return merge(totals, Tuple3.of(1L, event.amount(), event.payload()));
  }

  @Override
  public Tuple3<Long, Long, byte[]> merge(
      Tuple3<Long, Long, byte[]> into, Tuple3<Long, Long, byte[]> from) {
    into.f0 += from.f0;
    into.f1 += from.f1;
    into.f2 = Arrays.compare(into.f2, from.f2) < 0 ? from.f2 : into.f2;
    return into;
  }

  @Override
  public Long getResult(Tuple3<Long, Long, byte[]> totals) {
    return digest(totals.f0 * 1_000_003 + totals.f1, totals.f2);
  }

  static long digest(long number, byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return number * 31 + crc.getValue();
  }
}
