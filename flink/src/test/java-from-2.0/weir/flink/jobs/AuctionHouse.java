package weir.flink.jobs;

import java.util.SplittableRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/**
 * The tables "auction" and "bid", in Nexmark's proportions. Each event is a function of its number,
 * so every run sees the same.
 */
final class AuctionHouse {
  private static final long START_MILLIS = 1_800_000_000_000L;
  private static final int EVENTS_PER_MILLI = 50;
  private static final int EVENTS_PER_AUCTION = 16;
  private static final int EVENTS_PER_PERSON = 50;
  private static final int OPEN_AUCTIONS = 100;
  private static final int ACTIVE_PEOPLE = 1000;
  private static final int CHANNELS = 10_000;
  private static final int HOT_CHANNELS = 4;
  private static final String LETTERS = new SplittableRandom(0).ints(1 << 20, 'a', 'z' + 1)
      .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
      .toString();

  private AuctionHouse() {}

  static void createTables(StreamTableEnvironment tables, DataStream<Long> numbers) {
    DataStream<Long> timed = numbers.assignTimestampsAndWatermarks(
        WatermarkStrategy.<Long>forMonotonousTimestamps()
            .withTimestampAssigner((number, previous) -> timeOf(number)));
    tables.createTemporaryView("auction", timed
        .filter(number -> number % EVENTS_PER_AUCTION == 0).map(AuctionHouse::auction)
        .returns(Types.ROW_NAMED(
            new String[] {"id", "seller", "category", "opens", "closes", "item", "description"},
            Types.LONG, Types.LONG, Types.INT, Types.LONG, Types.LONG, Types.STRING,
            Types.STRING)));
    tables.createTemporaryView("bid", timed
        .filter(number -> number % EVENTS_PER_AUCTION != 0).map(AuctionHouse::bid)
        .returns(Types.ROW_NAMED(
            new String[] {"serial", "auction", "bidder", "price", "placed", "channel", "note"},
            Types.LONG, Types.LONG, Types.LONG, Types.LONG, Types.LONG, Types.STRING,
            Types.STRING)),
        Schema.newBuilder().columnByMetadata("rowtime", "TIMESTAMP_LTZ(3)")
            .watermark("rowtime", "SOURCE_WATERMARK()").build());
  }

  private static long timeOf(long number) {
    return START_MILLIS + number / EVENTS_PER_MILLI;
  }

  private static Row auction(long number) {
    SplittableRandom random = new SplittableRandom(number);
    long lasts = random.nextInt(2 * OPEN_AUCTIONS * EVENTS_PER_AUCTION);
    return Row.of(number / EVENTS_PER_AUCTION, person(number, random), random.nextInt(5),
        timeOf(number), timeOf(number + lasts), text(random, 20), text(random, 440));
  }

  /** Half of the bids are for one hot auction, and the rest for any that is open. */
  private static Row bid(long number) {
    SplittableRandom random = new SplittableRandom(number);
    long auction = recent(number / EVENTS_PER_AUCTION, OPEN_AUCTIONS, random.nextBoolean(), random);
    long price = Math.round(100 * Math.pow(10, 6 * random.nextDouble()));
    int channel = random.nextInt(random.nextBoolean() ? HOT_CHANNELS : CHANNELS);
    return Row.of(number, auction, person(number, random), price, timeOf(number),
        "channel-" + channel, text(random, 100));
  }

  private static long person(long number, SplittableRandom random) {
    return recent(number / EVENTS_PER_PERSON, ACTIVE_PEOPLE, random.nextInt(4) > 0, random);
  }

  /** Each hundredth is the hot one, until the next comes. */
  private static long recent(long newest, int count, boolean isHot, SplittableRandom random) {
    return isHot ? newest / 100 * 100 : Math.max(0, newest - random.nextInt(count));
  }

  private static String text(SplittableRandom random, int meanLength) {
    int length = meanLength * 4 / 5 + random.nextInt(meanLength * 2 / 5);
    int start = random.nextInt(LETTERS.length() - length);
    return LETTERS.substring(start, start + length);
  }
}
