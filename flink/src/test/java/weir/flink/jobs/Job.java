package weir.flink.jobs;

import java.io.IOException;
import java.time.Duration;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The jobs that are measured. Each yields numbers that depend on all that its state returned. */
enum Job {
  ENRICHMENT(Workload.skewed(2_500_000, 100_000, 0), Workload.uniform(400_000, 90_000, 0)) {
    @Override
    DataStream<Long> results(DataStream<Event> events, long span) {
      return events.keyBy(Event::key).process(new Enrich());
    }
  },

  SLIDING(Workload.skewed(500_000, 5_000, 50_000), Workload.uniform(60_000, 50_000, 12_000)) {
    @Override
    DataStream<Long> results(DataStream<Event> events, long span) {
      return events.keyBy(Event::key)
          .window(SlidingEventTimeWindows.of(Duration.ofMillis(5 * span), Duration.ofMillis(span)))
          .aggregate(new Totals());
    }
  },

  SESSION(Workload.skewed(700_000, 10_000, 50_000), Workload.uniform(130_000, 120_000, 110_000)) {
    @Override
    DataStream<Long> results(DataStream<Event> events, long span) {
      return events.keyBy(Event::key)
          .window(EventTimeSessionWindows.withGap(Duration.ofMillis(span)))
          .aggregate(new Totals());
    }
  },

  TUMBLING(
      Workload.skewed(2_000_000, 10_000, 250_000), Workload.uniform(300_000, 10_000, 110_000)) {
    @Override
    DataStream<Long> results(DataStream<Event> events, long span) {
      return events.keyBy(Event::key)
          .window(TumblingEventTimeWindows.of(Duration.ofMillis(span)))
          .process(new DigestInOrder());
    }
  },

  SQL_JOIN(Workload.skewed(600_000, 40_000, 0), Workload.uniform(135_000, 13_000, 0)) {
    @Override
    DataStream<Long> results(DataStream<Event> events, long span) {
      return Auctions.query(events,
          "SELECT b.auction, b.bidder, b.price, b.extra, a.seller, a.description "
              + "FROM bid b JOIN auction a ON b.auction = a.id");
    }
  },

  SQL_AGGREGATE(Workload.skewed(800_000, 20_000, 0), Workload.uniform(160_000, 120_000, 0)) {
    @Override
    DataStream<Long> results(DataStream<Event> events, long span) {
      return Auctions.query(events,
          "SELECT auction, COUNT(*), COUNT(DISTINCT bidder), MIN(price), MAX(price), SUM(price), "
              + "MAX(extra) FROM bid GROUP BY auction");
    }
  };

  /** Its state fits in memory. */
  final Workload resident;
  /** Its state reaches about 80 MB or more. */
  final Workload large;

  Job(Workload resident, Workload large) {
    this.resident = resident;
    this.large = large;
  }

  abstract DataStream<Long> results(DataStream<Event> events, long span);

  boolean hasWindows() {
    return this == SLIDING || this == SESSION || this == TUMBLING;
  }

  /** Half of the events update their key's record, and the others look it up. */
  private static final class Enrich extends KeyedProcessFunction<Long, Event, Long> {
    private static final long serialVersionUID = 1L;
    private transient ValueState<byte[]> record;

    @Override
    public void open(OpenContext context) {
      record = getRuntimeContext().getState(new ValueStateDescriptor<>("record", byte[].class));
    }

    @Override
    public void processElement(Event event, Context context, Collector<Long> out)
        throws IOException {
      if (event.amount() % 2 == 0) {
        record.update(event.payload());
        return;
      }
      byte[] found = record.value();
      if (found != null) {
        out.collect(Totals.digest(event.time(), found));
      }
    }
  }

  private static final class DigestInOrder
      extends ProcessWindowFunction<Event, Long, Long, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public void process(Long key, Context context, Iterable<Event> events, Collector<Long> out) {
      long digest = context.window().getStart();
      for (Event event : events) {
        digest = Totals.digest(digest + event.amount(), event.payload());
      }
      out.collect(digest);
    }
  }
}
