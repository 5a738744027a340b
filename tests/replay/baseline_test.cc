// Runs on RocksDB have the results of those on Weir. A comparison fails if they do not.

#include "replay/helpers.h"
#include "support/sanitizers.h"

namespace weir::test {
namespace {

class BaselineTest : public ToolTest {
 protected:
  // Compares the rows that come out too. Returns the report of the run on RocksDB.
  std::string ExpectAsOnWeir(const std::string& job, const std::string& on_weir = "") {
    SCOPED_TRACE(job + on_weir);
    const std::string weir =
        Replay(job + on_weir + " --compare --snapshot-every 99999 --output weir.csv");
    std::string rocksdb = Replay(job + " --write-through --output rocksdb.csv");
    for (const char* field : {"events", "keys", "written", "skipped_unchanged", "skipped_stale"}) {
      EXPECT_EQ(Field(rocksdb, field), Field(weir, field)) << field;
    }
    EXPECT_TRUE(Sorted(Rows("rocksdb.csv")) == Sorted(Rows("weir.csv")));
    return rocksdb;
  }
};

TEST_F(BaselineTest, WindowsOfEveryShapeWithLateEvents) {
  Write("in.csv", ToCsv(RandomReadings(1, 4000)));
  for (const std::string shape :
       {"tumbling:20s", "sliding:30s/10s", "sliding:5s/20s", "session:2s", "session:20s"}) {
    const std::string job = "in.csv --key k --time t --out-of-order 10s --window " + shape;
    EXPECT_GT(Field(ExpectAsOnWeir(job + " --parallelism 2 --max-parallelism 300"), "late"), 0);
    EXPECT_GT(Field(ExpectAsOnWeir(job + " --stop-after 3000"), "keys"), 0);
  }
}

TEST_F(BaselineTest, MoreTimersThanItsCacheHolds) {
  Write("in.csv", ToCsv(RandomReadings(2, 6000)));
  const std::string report = ExpectAsOnWeir(
      "in.csv --key k --time t --out-of-order 20m --window tumbling:2s --max-parallelism 1");
  EXPECT_GT(Field(report, "windows"), 3000);
}

TEST_F(BaselineTest, StartsFromTheRowsAndTimesOfASnapshot) {
  Write("in.csv", ToCsv(RandomReadings(3, 3000)));
  for (const std::string before : {"--filter none", "--filter both", "--filter both --ttl 90s"}) {
    std::filesystem::remove_all(dir / "s");
    Replay("in.csv --key k --time t --snapshots s --stop-after 1500 " + before);
    for (const std::string after : {"--filter content", "--filter both --ttl 70s"}) {
      SCOPED_TRACE(before);
      ExpectAsOnWeir("in.csv --key k --time t --restore s --parallelism 2 " + after);
    }
  }
}

TEST_F(BaselineTest, StartsFromTheOpenWindowsOfASnapshot) {
  Write("in.csv", ToCsv(RandomReadings(4, 12'000)));
  const std::string job = "in.csv --key k --time t --out-of-order 20s --parallelism 2 --window ";
  for (const std::string shape : {"sliding:30s/10s", "session:15s"}) {
    std::filesystem::remove_all(dir / "s");
    Replay(job + shape + " --snapshots s --stop-after 10000");
    ExpectAsOnWeir(job + shape + " --restore s");
  }
  Replay(job + "tumbling:1h --salt 2 --snapshots salted --stop-after 10000");
  EXPECT_TRUE(Holds(Weir("replay " + job + "tumbling:1h --salt 2 --restore salted --compare"),
                    "came to the same results"));
}

TEST_F(BaselineTest, LoadingASnapshotIsNotMeasured) {
  Write("in.csv", ToCsv(RandomReadings(5, 500)));
  const std::int64_t keys = Field(Replay("in.csv --key k --snapshots s"), "keys");
  const std::string report = Replay("in.csv --key k --restore s --write-through");
  EXPECT_EQ(Field(report, "keys"), keys);
  EXPECT_EQ(Field(report, "bytes_to_rocksdb"), 0);
  EXPECT_EQ(Field(report, "disk_bytes_written"), 0);
}

TEST_F(BaselineTest, AColumnThatComesLateChangesNoEarlierRow) {
  std::string text = "k,t,v\n";
  for (int i = 0; i < 200; ++i) text += "a,1,1\n";
  Write("in.csv", text + "b,1,1\nk,t,v,note\na,2,1,\nc,2,1,new\n");
  EXPECT_EQ(Field(ExpectAsOnWeir("in.csv --key k --time t --ttl 1h"), "written"), 3);
}

TEST_F(BaselineTest, ItsBytesAreThoseOfTheDisk) {
  std::mt19937_64 random(1);
  std::string text = "k,v\n";
  for (int i = 0; i < 100'000; ++i) {
    text += std::to_string(random() % 50'000) + "," + std::to_string(random()) + "\n";
  }
  Write("in.csv", text);
  const ToolResult run = Try("replay in.csv --key k --write-through --snapshot-every 10000 --json");
  ASSERT_TRUE(run.ok()) << run;
  const std::int64_t tables = Field(run.out, "bytes_drained");
  const std::int64_t disk = Field(run.out, "disk_bytes_written");
  EXPECT_GT(disk, tables);
  if (!kSanitized) {  // TSan writes a file of its own.
    EXPECT_NEAR(static_cast<double>(disk) / static_cast<double>(run.bytes_written), 1, 0.1);
  }
  EXPECT_EQ(Field(run.out, "snapshots"), 11);
  EXPECT_GT(Field(run.out, "snapshot_bytes"), tables / 2);
  EXPECT_LT(Field(run.out, "snapshot_bytes"), disk + (256 << 10));  // No table counts twice.
}

}  // namespace
}  // namespace weir::test
