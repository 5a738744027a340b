package weir.flink.jobs;

import java.util.Base64;
import java.util.Objects;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/** Events as tables. Every tenth opens an auction; the others are bids. */
final class Auctions {
  private static final int EVENTS_PER_AUCTION = 10;

  private Auctions() {}

  /** Yields a number for each row of the query's changelog. */
  static DataStream<Long> query(DataStream<Event> events, String sql) {
    StreamTableEnvironment tables = StreamTableEnvironment.create(events.getExecutionEnvironment());
    tables.createTemporaryView("auction", events
        .filter(event -> event.time() % EVENTS_PER_AUCTION == 0)
        .map(event -> Row.of(event.time() / EVENTS_PER_AUCTION, event.amount(), text(event)))
        .returns(Types.ROW_NAMED(
            new String[] {"id", "seller", "description"}, Types.LONG, Types.LONG, Types.STRING)));
    tables.createTemporaryView("bid", events
        .filter(event -> event.time() % EVENTS_PER_AUCTION != 0)
        .map(event -> Row.of(event.key(), event.amount() % 100, event.time(), text(event)))
        .returns(Types.ROW_NAMED(new String[] {"auction", "bidder", "price", "extra"},
            Types.LONG, Types.LONG, Types.LONG, Types.STRING)));
    return tables.toChangelogStream(tables.sqlQuery(sql)).map(Auctions::digest);
  }

  /** As many characters as the payload has bytes. */
  private static String text(Event event) {
    return Base64.getEncoder().encodeToString(event.payload())
        .substring(0, event.payload().length);
  }

  private static long digest(Row row) {
    return digestOfFields(row) * 31 + row.getKind().toByteValue();
  }

  static long digestOfFields(Row row) {
    long digest = 0;
    for (int field = 0; field < row.getArity(); field++) {
      digest = digest * 1_000_003 + Objects.hashCode(row.getField(field));
    }
    return digest;
  }
}
