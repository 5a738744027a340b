#include <chrono>
#include <csignal>
#include <map>
#include <thread>

#include "replay/helpers.h"
#include "support/s3.h"

namespace weir::test {
namespace {

class ResumeTest : public ToolTest {
 protected:
  static constexpr const char* kPriceJob = "prices.gz --key machine_type,region --time timestamp ";

  std::map<std::string, std::string> FilesIn(const std::string& name) {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(dir / name)) {
      if (entry.is_regular_file()) files[entry.path()] = ReadFile(entry.path());
    }
    return files;
  }

  Words UninterruptedPrices() {
    Link(kPrices, "prices.gz");
    Replay(kPriceJob + std::string("--snapshots whole"));
    Words state = KeyedState("whole");
    EXPECT_EQ(state.size(), 4272U);
    return state;
  }

  void StopAndResumePrices(const std::string& root) {
    const Words expected = UninterruptedPrices();
    const std::string job = kPriceJob + ("--snapshot-every 25000 --snapshots " + root);
    const std::string resumed = job + " --restore " + root;
    std::int64_t events = 0;
    std::int64_t written = 0;
    for (const std::string& run :
         {job + " --parallelism 2 --stop-after 50000",
          resumed + " --parallelism 3 --stop-after 111111",
          resumed + " --parallelism 1 --stop-after 170000", resumed + " --parallelism 5"}) {
      const std::string report = Replay(run);
      events += Field(report, "events");
      written += Field(report, "written");
      EXPECT_EQ(Field(report, "position"), events);
    }
    EXPECT_EQ(events, 220'330);
    EXPECT_EQ(written, 47'431);
    EXPECT_TRUE(KeyedState(root) == expected);
  }

  void KillAndResumePrices(const std::string& root) {
    const Words expected = UninterruptedPrices();
    const std::string job = kPriceJob + ("--snapshot-every 4000 --snapshots " + root);
    Replay(job + " --stop-after 1");
    const std::string resumed = "replay " + job + " --restore " + root + " --parallelism ";
    std::mt19937_64 random(1);
    int kills = 0;
    // The waits grow, so that runs die at every stage on a machine of any speed.
    for (std::uint64_t longest = 10'000;; longest += longest / 4) {
      ToolProcess run(Split(resumed + std::to_string(1 + random() % 5), ' '), options);
      std::this_thread::sleep_for(std::chrono::microseconds(random() % longest));
      run.Kill();
      const ToolResult result = run.Wait();
      if (result.ok()) break;
      ASSERT_EQ(result.exit_code, 128 + SIGKILL) << result;
      ++kills;
    }
    EXPECT_GE(kills, 5);
    EXPECT_TRUE(KeyedState(root) == expected);
  }

  std::string UseS3() {
    const S3Location location = FreshS3Location();
    options.environment = location.environment();
    return location.uri;
  }
};

TEST_F(ResumeTest, ThePriceListSurvivesRescalesInADirectory) {
  SKIP_WITHOUT_SHARED(kPrices);
  StopAndResumePrices("s");
}

TEST_F(ResumeTest, ThePriceListSurvivesRescalesOnS3) {
  SKIP_WITHOUT_SHARED(kPrices);
  SKIP_WITHOUT_S3();
  StopAndResumePrices(UseS3());
}

TEST_F(ResumeTest, ThePriceListSurvivesKillsInADirectory) {
  SKIP_WITHOUT_SHARED(kPrices);
  KillAndResumePrices("s");
}

TEST_F(ResumeTest, ThePriceListSurvivesKillsOnS3) {
  SKIP_WITHOUT_SHARED(kPrices);
  SKIP_WITHOUT_S3();
  KillAndResumePrices(UseS3());
}

TEST_F(ResumeTest, FiltersAndExpiryGoOnWhereTheyStopped) {
  Write("in.csv", ToCsv(RandomReadings(4, 4000)));
  const std::string job = "in.csv --key k --time t --filter both --ttl 100s --out-of-order 5s ";
  const std::string whole = Replay(job + "--snapshots whole --output whole.csv");
  Replay(job + "--snapshots s --output 1.csv --stop-after 1777 --parallelism 3");
  const std::string rest = Replay(job + "--snapshots s --output 2.csv --restore s --parallelism 2");
  EXPECT_EQ(Field(rest, "events"), 4000 - 1777);
  EXPECT_EQ(Field(rest, "keys"), Field(whole, "keys"));
  Words rows = Rows("1.csv");
  std::ranges::copy(Rows("2.csv"), std::back_inserter(rows));
  EXPECT_TRUE(Sorted(rows) == Sorted(Rows("whole.csv")));
  EXPECT_TRUE(KeyedState("s") == KeyedState("whole"));
}

TEST_F(ResumeTest, AFileThatHasGrownIsTheSameInputEvenWithNewFields) {
  const std::string before = "{\"k\":\"a\",\"v\":1}\n{\"k\":\"b\",\"v\":1}\n";
  Write("in.jsonl", before);
  Replay("in.jsonl --key k --snapshots s");
  Write("renamed.jsonl", before + "{\"k\":\"a\",\"v\":1}\n{\"k\":\"c\",\"w\":2}\n");
  const std::string report = Replay("renamed.jsonl --key K --snapshots s --restore s");
  EXPECT_EQ(Field(report, "events"), 2);
  EXPECT_EQ(Field(report, "skipped_unchanged"), 1);
  EXPECT_EQ(Field(report, "keys"), 3);
}

TEST_F(ResumeTest, ARefusedResumeChangesNothing) {
  Write("in.csv", ToCsv(RandomReadings(5, 100)));
  Write("other.csv", ToCsv(RandomReadings(6, 100)));
  Write("out.csv", "precious");
  Replay("in.csv --key k --time t --snapshots s --stop-after 50");
  const auto before = FilesIn("s");
  for (const auto& [arguments, phrase] : std::map<std::string, std::string>{
           {"other.csv --key k --time t", "another input"},
           {"in.csv --key a --time t", "taken with --key 'k', but this run has --key 'a'"},
           {"in.csv --key k,a --time t", "same --key"},
           {"in.csv --key k --time a", "taken with --time 't'"},
           {"in.csv --key k --time t --window tumbling:60s", "this run has --window 'tumbling:1m'"},
           {"in.csv --key k --time t --max-parallelism 64", "128"},
           {"in.csv --key k --time t --stop-after 49", "already at row 50"}}) {
    ExpectRefusal("replay --snapshots s --restore s --retain 1 --output out.csv " + arguments, 1,
                  phrase);
  }
  ExpectRefusal("replay in.csv --key k --restore nowhere --output out.csv", 1, "nowhere");
  EXPECT_TRUE(FilesIn("s") == before);
  EXPECT_EQ(Read("out.csv"), "precious");
  EXPECT_FALSE(std::filesystem::exists(dir / "nowhere"));
}

TEST_F(ResumeTest, AResumeNeverReplacesTheOutputOfTheRunBeforeIt) {
  Write("in.csv", "k,v\na,1\nb,2\n");
  Replay("in.csv --key k --snapshots s --stop-after 1 --output out.csv");
  const std::string resumed = "replay in.csv --key k --restore s --output ./out.csv";
  ExpectRefusal(resumed, 1, "would replace the rows from before the snapshot");
  EXPECT_EQ(Rows("out.csv"), Words{"a,1"});
  std::filesystem::rename(dir / "out.csv", dir / "first.csv");
  Weir(resumed);
  EXPECT_EQ(Rows("out.csv"), Words{"b,2"});
}

TEST_F(ResumeTest, ABadRowLeavesEarlierSnapshotsUsable) {
  const std::string good = ToCsv(RandomReadings(7, 250));
  const std::string job = "in.csv --key k --time t --snapshot-every 100 --snapshots ";
  Write("in.csv", good + "x,never,1,1\n");
  ExpectRefusal("replay " + job + "s", 1, "line 252");
  Write("in.csv", good + "x,2000,1,1\n");
  EXPECT_EQ(Field(Replay(job + "s --restore s"), "events"), 51);
  Replay(job + "whole");
  EXPECT_EQ(KeyedState("s"), KeyedState("whole"));
}

TEST_F(ResumeTest, RestoringElsewhereLeavesTheSnapshotUntouchedAndUnneeded) {
  Write("in.csv", ToCsv(RandomReadings(8, 500)));
  Replay("in.csv --key k --snapshots whole");
  Replay("in.csv --key k --snapshots old --stop-after 490");
  const auto before = FilesIn("old");
  Replay("in.csv --key k --restore old --compare");
  Replay("in.csv --key k --restore old --snapshots new --retain 1");
  EXPECT_TRUE(FilesIn("old") == before);
  std::filesystem::remove_all(dir / "old");
  EXPECT_EQ(KeyedState("new"), KeyedState("whole"));
}

TEST_F(ResumeTest, AComparisonStoresOnlyTheRunThatWasAskedFor) {
  Write("in.csv", ToCsv(RandomReadings(9, 500)));
  const std::string job = "in.csv --key k --time t --snapshot-every 100 --retain 1 --snapshots ";
  Replay(job + "whole");
  Replay(job + "s --stop-after 200 --compare");
  const std::string report = Replay(job + "s --restore s --compare");
  EXPECT_EQ(KeyedState("s"), KeyedState("whole"));
  EXPECT_TRUE(Holds(report, "6\",\"hot_keys\""));  // The number of the last snapshot.
}

}  // namespace
}  // namespace weir::test
