// `weir export --format flink-canonical` on what the release stored. The tests in flink/ restore
// its savepoints on Flink's own backends.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "savepoint/flink_bytes.h"
#include "support/tool.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class FlinkExport : public testing::Test {
 protected:
  FlinkExport() {
    fs::copy(WEIR_FLINK_FIXTURES, At("stored"), fs::copy_options::recursive);
    fs::copy(WEIR_INLINE_FIXTURES, At("inline"), fs::copy_options::recursive);
  }

  std::string At(std::string_view name) const { return fs::path(scratch_.path()) / name; }

  ToolResult Export(std::string_view from, std::string_view to = "out") const {
    return RunTool({"export", At(from), "--to", At(to), "--format", "flink-canonical"});
  }

 private:
  TempDir scratch_;
};

TEST_F(FlinkExport, HasAllThatItsSourceHasAndNeedsNoneOfIt) {
  for (const std::string source :
       {"stored/native", "stored/job/chk-1/_metadata", "inline/native", "inline/job/chk-1"}) {
    const std::string expected = MustRunTool({"dump", At(source)});
    ASSERT_TRUE(Export(source).ok()) << source;
    fs::rename(At("out"), At("moved"));
    EXPECT_THAT(expected, HasSubstr("key_group"));
    EXPECT_EQ(MustRunTool({"dump", At("moved")}), expected) << source;
    EXPECT_THAT(MustRunTool({"inspect", At("moved")}), HasSubstr("Flink savepoint")) << source;
    fs::remove_all(At("moved"));
  }
}

TEST_F(FlinkExport, LeavesNoSavepointIfAFileIsDamagedAndCanBeTriedAgain) {
  for (const fs::path& file : fs::directory_iterator(At("stored/job/shared"))) {
    const std::string intact = ReadFile(file);
    WriteFile(file, intact.substr(0, intact.size() / 2));
    const ToolResult result = Export("stored/job/chk-1");
    EXPECT_FALSE(result.ok());
    EXPECT_THAT(result.err, HasSubstr(file.filename().string()));
    EXPECT_TRUE(!fs::exists(At("out")) || fs::is_empty(At("out")));
    WriteFile(file, intact);
  }
  EXPECT_TRUE(Export("stored/job/chk-1").ok());
}

TEST_F(FlinkExport, GoesToFilesElsewhereOnlyIfItIsToldTo) {
  const std::string state = "the operator's own bytes";
  fs::create_directories(At("a1b2/job/chk-1"));
  WriteFile(At("a1b2/job/chk-1/raw"), state);
  const std::string elsewhere =
      Byte(2) + Long(state.size()) + Utf("file:" + At("a1b2/job/chk-1/raw"));
  const std::string raw = Byte(3) + Int(0) + Int(1) + Long(0) + elsewhere;
  const std::string subtask = Int(0) + Int(0) + Int(0) + Byte(0) + raw + Int(0) + Int(0);
  fs::create_directories(At("job/chk-1"));
  WriteFile(At("job/chk-1/_metadata"), Int(0x4960672D) + Int(3) + Long(1) + Int(0) + Int(1) +
                                           std::string(16, 'a') + Int(1) + Int(1) + Byte(0) +
                                           Int(1) + subtask);
  EXPECT_THAT(Export("job/chk-1").err, HasSubstr("add --follow-paths"));

  MustRunTool({"export", At("job/chk-1"), "--to", At("out"), "--format", "flink-canonical",
               "--follow-paths"});
  std::vector<std::string> copies;
  for (const fs::path& file : fs::directory_iterator(At("out"))) {
    if (file.filename() != "_metadata") copies.push_back(ReadFile(file));
  }
  EXPECT_THAT(copies, testing::ElementsAre(state));
}

TEST_F(FlinkExport, RefusesAFolderThatHoldsAnythingElse) {
  const std::string before = ReadFile(At("stored/native/_metadata"));
  EXPECT_THAT(Export("stored/job/chk-1", "stored/native").err, HasSubstr("a folder of its own"));
  EXPECT_THAT(Export("stored/job/chk-1", "stored/job").err, HasSubstr("a folder of its own"));
  EXPECT_EQ(ReadFile(At("stored/native/_metadata")), before);

  ASSERT_TRUE(Export("stored/job").ok());
  fs::remove(At("out/_metadata"));
  EXPECT_THAT(Export("stored/job").err, HasSubstr("an interrupted run"));
}

TEST_F(FlinkExport, SaysWhatIsWrongWithItsSourceOrItsFlags) {
  EXPECT_THAT(Export("stored/canonical").err, HasSubstr("a canonical savepoint already"));
  EXPECT_THAT(Export("stored").err, HasSubstr("_metadata"));
  EXPECT_THAT(RunTool({"export", At("stored/native"), "--to", At("out")}).err,
              HasSubstr("add --format flink-canonical"));
  EXPECT_THAT(RunTool({"export", At("stored/native"), "--to", At("out"), "--format",
                       "flink-canonical", "--cluster-by", "key"})
                  .err,
              HasSubstr("neither --cluster-by"));
  EXPECT_FALSE(fs::exists(At("out")));
}

}  // namespace
}  // namespace weir::test
