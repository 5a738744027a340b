package weir.flink.jobs;

import java.util.HashMap;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/**
 * Queries on {@link AuctionHouse}. Each uses state as its namesake in Nexmark does, and has a final
 * result that no order of arrival changes.
 */
enum AuctionQuery {
  /** A join, an aggregate, and one that takes retractions. */
  Q4("SELECT category, AVG(best) FROM (SELECT a.category, MAX(b.price) AS best "
      + "FROM " + Parts.BIDS_IN_TIME + " GROUP BY a.id, a.category) GROUP BY category"),
  /** Hopping windows, joined with their own maximum. */
  Q5("WITH tally AS (SELECT auction, window_start, window_end, COUNT(*) AS bids "
      + "FROM TABLE(HOP(TABLE bid, DESCRIPTOR(rowtime), INTERVAL '2' SECOND, "
      + "INTERVAL '10' SECOND)) GROUP BY auction, window_start, window_end) "
      + "SELECT t.auction, t.bids FROM tally t JOIN (SELECT window_start, window_end, "
      + "MAX(bids) AS most FROM tally GROUP BY window_start, window_end) m "
      + "ON t.window_start = m.window_start AND t.window_end = m.window_end AND t.bids >= m.most"),
  /** A join that stores every bid under its price, and seldom reads one. */
  Q7("SELECT b.auction, b.bidder, b.price, b.note FROM bid b JOIN (SELECT MAX(price) AS best, "
      + "MIN(placed) AS earliest, MAX(placed) AS latest "
      + "FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(rowtime), INTERVAL '10' SECOND)) "
      + "GROUP BY window_start, window_end) w "
      + "ON b.price = w.best AND b.placed BETWEEN w.earliest AND w.latest"),
  /** A join of wide rows, and the best of each auction. */
  Q9("SELECT id, item, description, bidder, price, note FROM (SELECT a.*, b.bidder, b.price, "
      + "b.note, ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.serial) AS place "
      + "FROM " + Parts.BIDS_IN_TIME + ") WHERE place = 1"),
  /** Session windows. */
  Q11("SELECT bidder, COUNT(*), MIN(placed) FROM bid "
      + "GROUP BY bidder, SESSION(rowtime, INTERVAL '10' SECOND)"),
  /** Distinct counts under one key. */
  Q15("SELECT placed / 86400000, " + Parts.DISTINCT_COUNTS + " FROM bid "
      + "GROUP BY placed / 86400000"),
  /** Distinct counts under many keys, a few of them hot. */
  Q16("SELECT channel, placed / 86400000, MAX(placed), " + Parts.DISTINCT_COUNTS + " FROM bid "
      + "GROUP BY channel, placed / 86400000"),
  /** The last row of each key. */
  Q18("SELECT auction, bidder, price, channel, note FROM (SELECT *, ROW_NUMBER() OVER "
      + "(PARTITION BY auction, bidder ORDER BY rowtime DESC) AS age FROM bid) WHERE age = 1"),
  /** The ten best of each key, with their places. */
  Q19("SELECT auction, place, bidder, price, channel, note FROM (SELECT *, ROW_NUMBER() OVER "
      + "(PARTITION BY auction ORDER BY price DESC, serial) AS place FROM bid) WHERE place <= 10"),
  /** A join with a filter on one side. */
  Q20("SELECT b.auction, b.bidder, b.price, b.channel, b.note, a.seller, a.item, a.description "
      + "FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 0");

  private static final class Parts {
    static final String BIDS_IN_TIME =
        "auction a JOIN bid b ON b.auction = a.id AND b.placed BETWEEN a.opens AND a.closes";
    static final String CHEAP = " FILTER (WHERE price < 10000)";
    static final String FAIR = " FILTER (WHERE price BETWEEN 10000 AND 999999)";
    static final String DEAR = " FILTER (WHERE price > 999999)";
    static final String BIDDERS = ", COUNT(DISTINCT bidder)";
    static final String AUCTIONS = ", COUNT(DISTINCT auction)";
    static final String DISTINCT_COUNTS = "COUNT(*)"
        + BIDDERS + BIDDERS + CHEAP + BIDDERS + FAIR + BIDDERS + DEAR
        + AUCTIONS + AUCTIONS + CHEAP + AUCTIONS + FAIR + AUCTIONS + DEAR;
  }

  private final String sql;

  AuctionQuery(String sql) {
    this.sql = sql;
  }

  /**
   * Enough for a checkpoint of three times the managed memory. The state of Q5, Q11 and Q15 stays
   * small at any length that can be waited for.
   */
  long events() {
    switch (this) {
      case Q4:
        return 3_500_000;
      case Q16:
        return 5_000_000;
      case Q18:
        return 2_500_000;
      case Q7:
      case Q9:
      case Q20:
        return 500_000;
      default:
        return 1_000_000;
    }
  }

  DataStream<Row> changelog(StreamExecutionEnvironment env, long events, boolean miniBatch) {
    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    tables.getConfig().set("table.local-time-zone", "UTC")
        .set("table.exec.mini-batch.enabled", Boolean.toString(miniBatch))
        .set("table.exec.mini-batch.allow-latency", "2s")
        .set("table.exec.mini-batch.size", "50000");
    AuctionHouse.createTables(tables, env.fromSequence(0, events - 1));
    DataStream<Row> rows = tables.toChangelogStream(tables.sqlQuery(sql));
    return this == Q9 ? rows.flatMap(new RetractFormer(), rows.getType()) : rows;
  }

  /** Flink retracts a former best only in some plans. This keeps its rows out of the backend. */
  private static final class RetractFormer implements FlatMapFunction<Row, Row> {
    private static final long serialVersionUID = 1L;
    private final HashMap<Object, Row> byId = new HashMap<>();

    @Override
    public void flatMap(Row row, Collector<Row> out) {
      if (row.getKind() != RowKind.UPDATE_BEFORE) {
        Row former = byId.put(row.getField(0), Row.copy(row));
        if (former != null) {
          former.setKind(RowKind.UPDATE_BEFORE);
          out.collect(former);
        }
        out.collect(row);
      }
    }
  }
}
