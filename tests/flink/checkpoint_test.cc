// The tool on what Weir's Flink backend stored. MakeFixtures.java in flink/src/test made the files.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "support/tool.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

bool Has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// The source's own state moved on between the snapshots.
std::multiset<std::string> KeyedLines(const fs::path& snapshot) {
  std::multiset<std::string> lines;
  std::istringstream dump(MustRunTool({"dump", snapshot}));
  for (std::string line; std::getline(dump, line);) {
    if (Has(line, "key_group")) lines.insert(line);
  }
  return lines;
}

class FlinkCheckpoint : public testing::Test {
 protected:
  FlinkCheckpoint() { fs::copy(WEIR_FLINK_FIXTURES, root_, fs::copy_options::recursive); }

  fs::path At(std::string_view name) const { return root_ / name; }

 private:
  TempDir scratch_;
  fs::path root_ = fs::path(scratch_.path()) / "copy";
};

TEST_F(FlinkCheckpoint, DumpsAsTheCanonicalSavepointDoes) {
  const std::multiset<std::string> expected = KeyedLines(At("canonical"));
  // Four keys with a value, a sum and a list, and twelve map entries and timers.
  EXPECT_EQ(expected.size(), 4 * 3 + 12 * 2);
  EXPECT_EQ(KeyedLines(At("native")), expected);
  EXPECT_EQ(KeyedLines(At("job/chk-1")), expected);
  EXPECT_EQ(KeyedLines(At("job/chk-1/_metadata")), expected);
  EXPECT_TRUE(Has(MustRunTool({"dump", At("job/chk-1")}),
                  R"("key":"key1","namespace":null,"value":["n,1","n,5","n,9"])"));
}

TEST_F(FlinkCheckpoint, InspectShowsOperatorsAndStates) {
  for (const auto& [snapshot, kind] : {std::pair("native", "Flink native savepoint"),
                                       std::pair("job/chk-1", "Flink checkpoint")}) {
    const std::string shown = MustRunTool({"inspect", At(snapshot)});
    for (const std::string_view name : {kind, "store", "recent", "user-timers"}) {
      EXPECT_TRUE(Has(shown, name)) << shown;
    }
  }
}

TEST_F(FlinkCheckpoint, VerifyNamesAnySharedFileThatIsDamagedOrMissing) {
  EXPECT_TRUE(RunTool({"verify", At("job/chk-1")}).ok());
  const std::set<fs::path> files(fs::directory_iterator(At("job/shared")), {});
  ASSERT_GE(files.size(), 2);
  for (const fs::path& file : files) {
    const std::string intact = ReadFile(file);
    std::string damaged = intact;
    damaged[damaged.size() / 2] ^= 1;
    std::ofstream(file, std::ios::binary) << damaged;
    for (int round = 0; round < 2; ++round, fs::remove(file)) {
      const ToolResult result = RunTool({"verify", At("job/chk-1")});
      EXPECT_FALSE(result.ok());
      EXPECT_TRUE(Has(result.out + result.err, file.filename().string())) << result;
    }
    std::ofstream(file, std::ios::binary) << intact;
  }
}

TEST_F(FlinkCheckpoint, VerifyNoticesTheLossOfAnyFileOfASavepoint) {
  EXPECT_TRUE(RunTool({"verify", At("native")}).ok());
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(At("native")), {})) {
    const std::string intact = ReadFile(file);
    fs::resize_file(file, intact.size() / 2);
    EXPECT_FALSE(RunTool({"verify", At("native")}).ok()) << file;
    std::ofstream(file, std::ios::binary) << intact;
  }
}

TEST_F(FlinkCheckpoint, FindsTheFilesOfAJobWhoseCheckpointWasClaimed) {
  const std::string metadata = ReadFile(At("job/chk-1/_metadata"));
  const std::string first_job = metadata.substr(metadata.find("/shared/") - 32, 32);
  fs::create_directory(At(first_job));
  fs::rename(At("job/shared"), At(first_job) / "shared");
  EXPECT_EQ(KeyedLines(At("job/chk-1")), KeyedLines(At("canonical")));
}

}  // namespace
}  // namespace weir::test
