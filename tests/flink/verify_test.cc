#include "tools/inspect/query/verify.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "commands/helpers.h"
#include "support/assertions.h"
#include "tools/inspect/query/source.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

bool Passes(const std::string& uri) {
  const Result<query::Verdict> verdict = query::Verify(uri);
  return verdict.ok() && verdict->damage.empty();
}

// All that a restore takes from `_metadata`, less what the verdict lists as unchecked.
std::string VouchedFor(const std::string& uri) {
  const std::string bytes = ReadFile(uri + "/_metadata");
  const auto source = Must(query::Source::Open(uri));
  const flink::Metadata& metadata = source->savepoint()->metadata();
  std::string facts;
  const auto add = [&](const flink::StreamHandle& stream) {
    facts += stream.inline_name.empty() ? fs::path(stream.path).filename().string()
                                        : bytes.substr(stream.offset, stream.size);
  };
  for (const flink::OperatorMetadata& op : metadata.operators) {
    if (!op.uid.empty()) facts += op.id;
    for (const flink::SubtaskMetadata& subtask : op.subtasks) {
      if (const auto* keyed = std::get_if<flink::IncrementalHandle>(&subtask.keyed)) {
        facts += fmt::format("{} {} {} {}", op.max_parallelism, subtask.index, keyed->groups.begin,
                             keyed->groups.end);
        add(keyed->meta);
        for (const auto* files : {&keyed->shared_files, &keyed->private_files}) {
          for (const auto& file : *files) add(file.stream);
        }
      }
      if (!subtask.operator_state) continue;
      for (const auto& [name, state] : subtask.operator_state->states) {
        facts += fmt::format("{} {} {}", name, state.mode, state.offsets.size());
      }
    }
  }
  for (const flink::OperatorSummary& op :
       Must(source->savepoint()->Describe(flink::Detail::kHeaders))) {
    for (const flink::StateSummary& state : op.states)
      facts += state.user_key_type + state.value_type;
  }
  // The seven flags of the properties, which a restore sets anew, lie between these two.
  const std::size_t properties = bytes.rfind("\xAC\xED");
  const std::size_t flags = bytes.find(";xp", properties) + 3;
  return facts + bytes.substr(properties, flags - properties) + bytes.substr(flags + 7);
}

class FlinkVerify : public testing::TestWithParam<fs::path> {
 protected:
  FlinkVerify() { fs::copy(GetParam().parent_path(), copy.path(), fs::copy_options::recursive); }

  TempDir copy;
  std::string uri = copy / GetParam().filename().string();
};

TEST_P(FlinkVerify, AFlippedBitPassesOnlyWhereARestoreIgnoresItOrTheVerdictSaysSo) {
  ASSERT_TRUE(Passes(uri));
  const std::string bytes = ReadFile(uri + "/_metadata");
  const std::string intact = VouchedFor(uri);
  const std::size_t stride = 1 + bytes.size() / 1500;
  std::mt19937_64 random(1);
  for (std::size_t at = 0; at < bytes.size(); at += 1 + random() % stride) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << random() % 8);
    WriteFile(uri + "/_metadata", damaged);
    ASSERT_TRUE(!Passes(uri) || VouchedFor(uri) == intact) << "byte " << at;
  }
}

TEST_P(FlinkVerify, SaysWhatItCannotCheck) {
  EXPECT_TRUE(Holds(MustRunTool({"verify", uri}), "its coordinator's state"));
  EXPECT_TRUE(Holds(MustRunTool({"verify", uri, "--json"}), "the values of its operator state"));
}

TEST_P(FlinkVerify, NoticesAFileThatHasGrown) {
  for (const fs::path& folder : {fs::path(uri), fs::path(copy / "shared")}) {
    if (!fs::exists(folder)) continue;
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
      if (file.filename() == "_metadata") continue;
      const std::string bytes = ReadFile(file);
      WriteFile(file, bytes + '\0');
      EXPECT_FALSE(Passes(uri)) << file;
      WriteFile(file, bytes);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, FlinkVerify,
                         testing::Values(WEIR_INLINE_FIXTURES "/job/chk-1",
                                         WEIR_INLINE_FIXTURES "/native",
                                         WEIR_FLINK_FIXTURES "/job/chk-1",
                                         WEIR_FLINK_FIXTURES "/native"));

TEST(FlinkInlineFiles, EachIsChecked) {
  const TempDir copy;
  const std::string bytes = ReadFile(WEIR_INLINE_FIXTURES "/job/chk-1/_metadata");
  constexpr std::string_view kInEachTable =
      "\xF7\xCF\xF4\x85\xB7\x41\xE2\x88";  // RocksDB's footer.
  std::int64_t tables = 0;
  for (auto at = bytes.find(kInEachTable); at != bytes.npos;
       at = bytes.find(kInEachTable, at + 1), ++tables) {
    WriteFile(copy / "_metadata", std::string(bytes).replace(at, 1, "s"));
    EXPECT_EQ(RunTool({"verify", copy.path()}).exit_code, 1) << at;
  }
  EXPECT_GE(tables, 4);
  EXPECT_EQ(Field(MustRunTool({"verify", WEIR_INLINE_FIXTURES "/job/chk-1", "--json"}), "files"),
            tables);
}

TEST(FlinkOperatorState, ADamagedClassNameIsNotTakenForOneOfTheJobs) {
  const TempDir copy;
  const std::string bytes = ReadFile(WEIR_INLINE_FIXTURES "/native/_metadata");
  const std::size_t name = bytes.find("org.apache.flink", bytes.find("UNION"));
  for (std::size_t at = name - 2; bytes[at] != '\0' || at < name; ++at) {
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << bit);
      WriteFile(copy / "_metadata", damaged);
      ASSERT_FALSE(Passes(copy.path())) << "byte " << at << ", bit " << bit;
    }
  }
}

// Flink opens them by their paths, while the tool finds them by their names.
TEST(FlinkSharedFiles, ADamagedPathIsNoticedAndAMoveIsToldOf) {
  const TempDir copy;
  fs::copy(WEIR_FLINK_FIXTURES "/job", copy.path(), fs::copy_options::recursive);
  EXPECT_TRUE(
      Holds(MustRunTool({"verify", copy / "chk-1"}), "the shared files in /tmp/weir-fixtures/"));
  WriteFile(copy / "chk-1/_metadata",
            Replaced(ReadFile(copy / "chk-1/_metadata"), "/tmp/weir", "/tmq/weir"));
  EXPECT_EQ(RunTool({"verify", copy / "chk-1"}).exit_code, 1);
}

}  // namespace
}  // namespace weir::test
