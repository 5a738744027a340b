// The time filter's precision, and what times mean to a run that resumes.

#include <fmt/format.h>

#include "replay/helpers.h"

namespace weir::test {
namespace {

class TimeTest : public ToolTest {
 protected:
  std::string Output(const std::string& arguments) {
    const std::string text = Weir("replay in.csv --key k --time t --output - " + arguments);
    return text.substr(text.find('\n') + 1);
  }

  // Each folder holds in.csv, and in s the snapshot that format 1 took of it.
  void UseFormat1(const std::string& name) {
    std::filesystem::copy(std::filesystem::path(WEIR_FORMAT_1_DIR) / name, dir.path(),
                          std::filesystem::copy_options::recursive);
  }

  void Append(const std::string& rows) { Write("in.csv", Read("in.csv") + rows); }
};

TEST_F(TimeTest, TheFilterTellsApartTimesWithinAMillisecond) {
  for (const Words& rising : std::vector<Words>{
           {"2024-03-05 14:05:00.123100", "2024-03-05 14:05:00.123900"},
           {"2024-03-05T14:05:00.123456788Z", "2024-03-05T15:05:00.123456789+01:00"},
           {"1709647500.1231", "1709647500.1239", "1709647500.123900001"},
           {"1709647500123.1", "1709647500123.9"},
           {"1709647500123100", "1709647500123900"},
           {"1709647500123456788", "1709647500123456789"},
           {"-0.0002", "-0.0001", "0", "0.000000001"},
           {"0001-01-01", "0001-01-01T00:00:00.000001", "1687-12-20T17:46:39.999999",
            "1687-12-20T17:46:40", "1687-12-20T17:46:40.000000001", "2252-01-12T06:13:19.999999999",
            "2252-01-12T06:13:20", "2252-01-12T06:13:20.000999", "2252-01-12T06:13:20.001",
            "9999-12-31T23:59:59.999998", "9999-12-31T23:59:59.999999"}}) {
    std::string accepted;
    std::string text = "k,t,v\n";
    for (std::size_t i = 0; i < rising.size(); ++i) {
      const std::string row = fmt::format("a,{},{}\n", rising[i], i);
      accepted += row;
      text += row;
      for (std::size_t j = 0; j <= i; ++j) text += "a," + rising[j] + ",stale\n";
    }
    Write("in.csv", text);
    EXPECT_EQ(Output("--filter time"), accepted);
    EXPECT_EQ(Output("--filter both"), accepted);
  }
}

TEST_F(TimeTest, FineTimesSurviveAResumeAndADump) {
  Write("in.csv", "k,t,v\na,1709647500123456701,A\na,1709647500123456705,A\n");
  Output("--filter both --snapshots s");
  options.input = Weir("dump s");
  Weir("import - --like s --to imported");
  Append("a,1709647500123456705,stale\na,1709647500123456706,B\n");
  for (const std::string root : {"s", "imported"}) {
    EXPECT_EQ(Output("--filter both --restore " + root), "a,1709647500123456706,B\n");
  }
}

TEST_F(TimeTest, ADumpHasNoNumberThatADoubleWouldRound) {
  Write("in.csv", "k,t,v\na,1709647500123456701,A\n");
  for (const std::string flags :
       {"", " --time t --filter time --ttl 1d", " --time t --window session:1s"}) {
    Replay("in.csv --key k --snapshots s" + flags);
    const std::string dump = Weir("dump s");
    EXPECT_TRUE(Holds(dump, "\"fingerprint\""));
    for (const std::string& member : Split(dump, ':')) {
      EXPECT_LE(std::min(member.find_first_not_of("-0123456789"), member.size()), 16U) << dump;
    }
  }
}

TEST_F(TimeTest, MillisecondsOfFormat1KeepTheirMeaningOverLaterResumes) {
  UseFormat1("filter");  // With --filter both: (a, 5, A), (a, 9.0005, A), (b, 5, A), (c, 5, A)
  const std::string resumed = "--filter both --restore s --snapshots s";
  Append("a,7,stale\na,9.0001,stale\nb,5.0011,B\nb,5.0012,C\nb,5.0011,stale\n");
  EXPECT_EQ(Output(resumed), "b,5.0011,B\nb,5.0012,C\n");
  Append("a,8,stale\nb,5.0012,stale\nc,5,stale\na,9.001,B\n");
  const std::string report = Replay("in.csv --key k --time t --output out.csv " + resumed);
  EXPECT_EQ(Rows("out.csv"), Words{"a,9.001,B"});
  EXPECT_EQ(Field(report, "skipped_stale"), 3);
}

TEST_F(TimeTest, AFilterThatIsSwitchedOnKnowsTheTimesOfStoredRows) {
  const std::string resumed = " --restore s --snapshots s";
  Write("in.csv", "k,t,v\na,5,A\n");
  Output("--filter time --snapshots s");
  Append("a,9,B\nb,9,B\n");
  Output("--filter content" + resumed);
  Append("a,7,stale\nc,1,C\n");
  EXPECT_EQ(Output("--filter time" + resumed), "c,1,C\n");
  Append("b,9,stale\nb,10,D\n");
  EXPECT_EQ(Output("--filter time" + resumed), "b,10,D\n");
}

TEST_F(TimeTest, AFilterThatIsSwitchedOnKnowsTheTimesOfRowsOfFormat1) {
  UseFormat1("unfiltered");  // With --filter content: (a, 9, A)
  const std::string resumed = "--filter time --restore s --snapshots s";
  Append("a,7,stale\nb,1,B\n");
  EXPECT_EQ(Output(resumed), "b,1,B\n");
  Append("a,8,stale\na,10,C\n");
  EXPECT_EQ(Output(resumed), "a,10,C\n");
}

TEST_F(TimeTest, AResumeThatReadsEarlierTimesDifferentlyIsRefused) {
  const std::string job = "replay in.csv --key k --time t --filter time ";
  Write("in.csv", "k,t\na,03/04/2024\n");
  Weir(job + "--date-order dmy --snapshots dates");
  ExpectRefusal(job + "--date-order mdy --restore dates", 1, "the same --date-order");
  Append("a,03/25/2024\n");
  ExpectRefusal(job + "--restore dates", 1, "the same --date-order");

  Write("in.csv", "k,t\na,5\n");
  Weir(job + "--snapshots numbers");
  Append("a,1709647500000\n");
  ExpectRefusal(job + "--restore numbers", 1, "the same unit");
}

TEST_F(TimeTest, AWindowThatTheEndClosedGivesNoSecondRow) {
  struct Case {
    std::string flags;
    std::string rows;
    int late;
  };
  for (const auto& [flags, rows, late] :
       {Case{"--window tumbling:10s", "a,20000,30000,2\n", 2},
        Case{"--window tumbling:10s --out-of-order 1h --salt 2", "a,20000,30000,2\n", 2},
        Case{"--window sliding:20s/10s", "a,20000,40000,2\n", 2},
        Case{"--window session:10s", "a,23000,33000,1\n", 3}}) {
    SCOPED_TRACE(flags);
    Write("in.csv", "k,t\na,1\na,12\n");
    Output(flags + " --snapshots s");
    Append("a,3\na,19\na,22\na,23\n");
    const std::string report =
        Replay("in.csv --key k --time t --restore s --output out.csv " + flags);
    EXPECT_EQ(Read("out.csv"), "k,start,end,count\n" + rows);
    EXPECT_EQ(Field(report, "late"), late);
  }
}

TEST_F(TimeTest, LateEventsAtTheEndCloseNoFurtherSession) {
  const std::string job = "--window session:10s --snapshots s";
  Write("in.csv", "k,t\na,2\n");
  Output(job);
  Append("a,12\n");
  EXPECT_EQ(Output(job + " --restore s"), "");
  Append("a,13\n");
  EXPECT_EQ(Output(job + " --restore s"), "a,13000,23000,1\n");
}

TEST_F(TimeTest, WindowsThatARunOfFormat1ClosedStayClosed) {
  UseFormat1("finished");  // (a, 1), (a, 12)
  Append("a,13\na,21\n");
  EXPECT_EQ(Output("--window tumbling:10s --restore s"), "a,20000,30000,1\n");
}

}  // namespace
}  // namespace weir::test
