// What the report says could be saved is what a run with those flags saves.

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "replay/helpers.h"

namespace weir::test {
namespace {

using SavingsTest = ToolTest;

// With the columns `seq`, which always changes, and `batch`, which mostly does.
std::string NumberedReadings(int count) {
  std::string text = "k,t,a,b,batch,seq\n";
  int number = 0;
  for (Reading& reading : RandomReadings(1, count)) {
    reading.key = std::to_string(number * 7 % 50);
    reading.a = std::to_string(number / 400);
    reading.b = std::to_string(number / 900);
    text += fmt::format("{},{},{}\n", reading.ToCsv(), number / 60, number);
    ++number;
  }
  return text;
}

TEST_F(SavingsTest, LeavingOutTheNamedColumnsSavesWhatTheReportSays) {
  Write("in.csv", NumberedReadings(3000));
  for (const std::string flags :
       {"", " --filter both --ttl 70s --parallelism 3", " --write-through"}) {
    SCOPED_TRACE(flags);
    const std::string job = "in.csv --key k --time t" + flags;
    const std::string report = Replay(job);
    EXPECT_EQ(Field(report, "skipped_unchanged"), 0);
    std::string ignored;
    for (const std::string column : {"seq", "batch"}) {
      ignored += (ignored.empty() ? "" : ",") + column;
      const std::size_t at = report.find(R"({"column":")" + column);
      ASSERT_NE(at, std::string::npos) << report;
      EXPECT_EQ(Field(report.substr(at), "skipped_without"),
                Field(Replay(job + " --ignore " + ignored), "skipped_unchanged"));
    }
  }
  EXPECT_TRUE(Holds(Weir("replay in.csv --key k --time t"), "as in --ignore seq\n"));
  EXPECT_TRUE(
      Holds(Replay("in.csv --key k --time t --ignore seq,batch"), R"("volatile_columns":[])"));
  EXPECT_TRUE(Holds(Replay("in.csv --key k --content seq"), R"("volatile_columns":[])"));
}

TEST_F(SavingsTest, TheAdviceNamesThePathThatChangesWithinAnObject) {
  struct Shape {
    std::string before;
    std::string after;
    std::string path;
  };
  for (const Shape& shape :
       std::vector<Shape>{{R"("type":"x","data":)", "", "data.seq"},
                          {R"("data":)", "", "data.seq"},
                          {R"("topic":"t","partition":0,"offset":1,"payload":{"a":{"b":)", "}}",
                           "payload.a.b.seq"}}) {
    options.input.clear();
    for (int row = 0; row < 200; ++row) {
      options.input += fmt::format(R"({{"key":{},{}{{"seq":{},"price":{}}}{}}})", row % 5,
                                   shape.before, row, row / 50, shape.after) +
                       "\n";
    }
    EXPECT_TRUE(Holds(Weir("replay - --key key"), "as in --ignore " + shape.path + "\n"));
    EXPECT_EQ(Field(Replay("- --key key --parallelism 3"), "skipped_without"), 180);
    EXPECT_EQ(Field(Replay("- --key key --ignore " + shape.path), "skipped_unchanged"), 180);
  }
}

TEST_F(SavingsTest, ASampleOfALongRunComesClose) {
  Write("in.csv", NumberedReadings(30'000));
  EXPECT_NEAR(
      static_cast<double>(Field(Replay("in.csv --key k --ignore t,batch"), "skipped_without")),
      static_cast<double>(Field(Replay("in.csv --key k --content a,b"), "skipped_unchanged")), 300);
}

TEST_F(SavingsTest, TheCommonChangesAreFoundAmongMoreKindsThanAreKept) {
  std::mt19937_64 random(1);
  options.input = "k,seq,a,b,c,d,e,f,g,h,i,j,l,m,n,o\n";
  std::uint64_t bits = 0;
  for (int row = 0; row < 8000; ++row) {
    if (row % 2 == 1) bits ^= 1U | random();
    options.input += fmt::format("x,{}", row);
    for (int bit = 0; bit < 14; ++bit) options.input += (bits >> bit & 1U) == 0 ? ",0" : ",1";
    options.input += '\n';
  }
  EXPECT_EQ(Field(Replay("- --key k"), "skipped_without"), 3999);
}

TEST_F(SavingsTest, AdviceIsSafeToPasteIntoAShell) {
  options.input = "k,v,it's $(x)\na,1,1\na,1,2\n";
  EXPECT_TRUE(Holds(Weir("replay - --key k"), R"(--ignore 'it'\''s $(x)')"));
  options.input = "k,v,@timestamp,\"a,b\"\na,1,1,1\na,1,2,2\n";
  EXPECT_TRUE(Holds(Weir("replay - --key k"), R"(--ignore '@timestamp,"a,b"')"));
}

TEST_F(SavingsTest, ADurationTakesASnapshotBeforeTheFirstRowOfEachInterval) {
  const std::vector<Reading> readings = RandomReadings(2, 600);
  Write("in.csv", ToCsv(readings));
  Replay("in.csv --key k --time t --snapshot-every 1m --snapshots s --retain 0");
  std::vector<std::int64_t> expected;
  std::int64_t minute = readings[0].seconds / 60;
  for (std::size_t row = 0; row < readings.size(); ++row) {
    if (readings[row].seconds / 60 > minute) expected.push_back(static_cast<std::int64_t>(row));
    minute = std::max(minute, readings[row].seconds / 60);
  }
  expected.push_back(600);
  std::set<std::string> snapshots;
  for (const auto& entry : std::filesystem::directory_iterator(dir / "s/snapshots"))
    snapshots.insert(entry.path());
  std::vector<std::int64_t> positions;
  positions.reserve(snapshots.size());
  for (const std::string& snapshot : snapshots)
    positions.push_back(Field(Weir("dump " + snapshot), "rows"));
  EXPECT_EQ(positions, expected);

  const std::string resumed = Replay(
      "in.csv --key k --time t --snapshot-every 1m --snapshots t --restore " + *snapshots.begin());
  EXPECT_EQ(Field(resumed, "snapshots"), std::ssize(expected) - 1);
  EXPECT_EQ(KeyedState("t"), KeyedState("s"));
  ExpectRefusal("replay in.csv --key k --snapshot-every 1m", 2, "needs --time");
}

TEST_F(SavingsTest, WithNoIntervalAComparisonShowsSeveral) {
  Write("in.csv", NumberedReadings(1500));
  for (const std::string job :
       {"in.csv --key k --content a --time t", "in.csv --key k --content a"}) {
    const std::string report = Replay(job + " --compare");
    const std::string intervals = report.substr(report.find("\"intervals\""));
    const Words words = Split(intervals, '"');
    const std::string& every = words[5];
    EXPECT_EQ(std::isalpha(every.back()) != 0, job.ends_with("--time t")) << every;
    EXPECT_GE(std::ranges::count(words, "snapshot_every"), 2);
    const std::string alone =
        Replay(job + " --filter none --write-through --snapshot-every " + every);
    EXPECT_GT(Field(alone, "snapshots"), 5);
    EXPECT_EQ(Field(intervals, "snapshots"), Field(alone, "snapshots"));
    EXPECT_EQ(Field(intervals, "bytes_to_rocksdb"), Field(alone, "bytes_to_rocksdb"));
  }
  EXPECT_TRUE(Holds(Weir("replay in.csv --key k --compare --stop-after 200"), "100 events"));
}

}  // namespace
}  // namespace weir::test
