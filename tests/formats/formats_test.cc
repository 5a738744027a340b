#include <filesystem>

#include "formats/fixtures.h"
#include "replay/helpers.h"
#include "support/dump_text.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

class StoredSnapshots : public ToolTest, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    fs::copy(fs::path(WEIR_FORMATS_DIR) / GetParam(), dir.path(), fs::copy_options::recursive);
  }

  // Sorted, and alike for the dumps of all formats.
  static Words EntryLines(const std::string& dump) {
    return Sorted(Split(WithoutFilterTimes(WithWideIntegersQuoted(dump)), '\n'));
  }

  // Sorted, and without what depends on the parallelism.
  static Words KeyedLines(const std::string& dump) {
    Words lines = EntryLines(dump);
    std::erase_if(lines, [](const std::string& line) { return !Holds(line, "\"key_group\":"); });
    for (std::string& line : lines) line.erase(0, line.find("\"state\":"));
    return Sorted(lines);
  }
};

TEST_P(StoredSnapshots, VerifyAndDumpAsWhenTheyWereWritten) {
  for (const std::string name : {"small", "job", "export", "latest", "sliding", "session"}) {
    EXPECT_TRUE(Try("verify " + name).ok()) << name;
    EXPECT_EQ(EntryLines(Weir("dump " + name)), EntryLines(Read(name + ".jsonl"))) << name;
  }
}

TEST_P(StoredSnapshots, KeepTheirFilterTimesThroughADumpAndAnImport) {
  options.input = Weir("dump latest");
  EXPECT_TRUE(Holds(options.input, "filter_times"));
  Weir("import - --like latest --to imported");
  for (const std::string name : {"latest", "imported"}) {
    Weir(kReplays[0].Command("--restore " + name + " --output " + name + ".csv"));
  }
  EXPECT_EQ(Sorted(Rows("imported.csv")), Sorted(Rows("latest.csv")));
}

TEST_P(StoredSnapshots, RestoreWholeAtAnyParallelism) {
  const Words stored = KeyedLines(Read("job.jsonl"));
  ASSERT_GT(stored.size(), 50U);
  for (const std::string name : {"job", "export"}) {
    for (const std::uint32_t parallelism : {1, 3, 5}) {
      const TempDir again;
      History restored(1, {parallelism, kJobShape.key_groups}, dir / name);
      std::string dump;
      for (const Expected& entry : restored.Publish(again.path())) dump += entry.line + "\n";
      EXPECT_EQ(KeyedLines(dump), stored) << name << " at " << parallelism;
    }
  }
}

TEST_P(StoredSnapshots, KeepTheirOperatorState) {
  History(1, kSmallShape, dir / "small").Publish(dir / "again");
  EXPECT_TRUE(Holds(Read("small.jsonl"), "\"kind\":\"broadcast\""));
  EXPECT_EQ(EntryLines(Weir("dump again")), EntryLines(Read("small.jsonl")));
}

TEST_P(StoredSnapshots, PruneByTheirFiltersWithoutLosingAnEntry) {
  std::size_t found = 0;
  for (const std::string name : {"job", "export"}) {
    for (const std::string tags : {"t7,t8,t9", "t20,t21,t22", "A,t39"}) {
      const std::string query = "query " + name + " --where tag=" + tags;
      const std::string answer = Weir(query);
      EXPECT_EQ(answer, Weir(query + " --no-prune"));
      found += answer.size();
    }
  }
  EXPECT_GT(found, 0U);
}

TEST_P(StoredSnapshots, ResumeAReplayAsOneOfTodayDoes) {
  for (const ReplayFixture& replay : kReplays) {
    const std::string name(replay.name);
    Weir(replay.Command(std::string(kStopHalfway) + " --snapshots new-" + name));
    Weir(replay.Command("--restore new-" + name + " --output new-" + name + ".csv"));
    Weir(replay.Command("--restore " + name + " --parallelism 3 --output " + name + ".csv"));
    EXPECT_FALSE(Rows(name + ".csv").empty());
    EXPECT_EQ(Sorted(Rows(name + ".csv")), Sorted(Rows("new-" + name + ".csv"))) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(, StoredSnapshots,
                         testing::Values("1/rocksdb-7", "1/rocksdb-11", "2/rocksdb-7",
                                         "2/rocksdb-11"));

// The source had read further in each.
TEST(StoredFlinkState, VerifiesAndDumpsAsWhenItWasWritten) {
  const auto keyed_lines = [](const std::string& dump) {
    Words lines = Sorted(Split(dump, '\n'));
    std::erase_if(lines, [](const std::string& line) { return !Holds(line, "key_group"); });
    return lines;
  };
  const std::string folder = WEIR_FORMATS_DIR "/2/flink/";
  const Words expected = keyed_lines(ReadFile(folder + "dump.jsonl"));
  ASSERT_EQ(expected.size(), 36U);
  for (const std::string name : {"job/chk-2", "native", "canonical"}) {
    EXPECT_TRUE(RunTool({"verify", folder + name}).ok()) << name;
    EXPECT_EQ(keyed_lines(MustRunTool({"dump", folder + name})), expected) << name;
  }
}

}  // namespace
}  // namespace weir::test
