// The commands on snapshots whose values lie in value files.

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "commands/helpers.h"
#include "commands/sample_job.h"
#include "lsm/run_writer.h"
#include "support/assertions.h"
#include "tools/inspect/rewrite/draft.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kKeys = 200;
constexpr std::int64_t kLabelBytes = 4000;
constexpr std::int64_t kLiveBytes = kKeys * kLabelBytes;

// Keys, headers and tables add a little.
testing::AssertionResult IsAbout(std::int64_t bytes, std::int64_t expected) {
  if (std::abs(bytes - expected) <= expected / 25) return testing::AssertionSuccess();
  return testing::AssertionFailure() << bytes << " is far from " << expected;
}

// Snapshot 1 has each key with the id 1. Snapshot 2 overwrites a tenth of them with the id 2.
class LargeValues : public ToolTest {
 protected:
  LargeValues() {
    const Repository repository = Must(Repository::Open(dir / "root"));
    for (const std::int64_t id : {1, 2}) {
      for (std::int64_t key = 0; key < kKeys; key += id == 1 ? 1 : 10) Put(key, id);
      job.Publish(repository);
    }
  }

  // Its letters are random, so that it cannot be compressed.
  void Put(std::int64_t key, std::int64_t id) {
    std::string label(kLabelBytes, ' ');
    for (char& letter : label) letter = static_cast<char>('a' + random() % 26);
    std::string bytes;
    Encode(samples[key] = {.id = id, .label = label}, bytes);
    job.Put(key, bytes);
  }

  void ExpectEntries(const std::string& lines, std::optional<std::int64_t> id = {}) {
    std::map<std::int64_t, std::string> expected;
    for (const auto& [key, sample] : samples) {
      if (!id || sample.id == *id) expected[key] = sample.label.value_or("");
    }
    std::map<std::int64_t, std::string> found;
    for (const std::string& line : Split(lines, '\n')) {
      const simdjson::dom::element entry = parser.parse(line);
      const std::string_view label = entry["value"]["label"];
      EXPECT_TRUE(found.emplace(entry["key"], label).second);
    }
    EXPECT_TRUE(found == expected) << found.size() << " of " << expected.size();
  }

  std::set<std::string> ValueFiles(const std::string& uri) {
    std::set<std::string> paths;
    const simdjson::dom::element shown = parser.parse(Weir("inspect --filters --json " + uri));
    for (const simdjson::dom::element table : shown["files"]) {
      for (const simdjson::dom::element file : table["value_files"]) {
        paths.emplace(std::string_view(file["file"]));
      }
    }
    return paths;
  }

  std::int64_t ValueBytes(const std::string& uri) {
    return Field(Weir("inspect --json " + uri), "value_bytes_total");
  }

  // Snapshot 1, with another table in place of its first.
  void Forge(const std::string& root,
             FunctionRef<std::shared_ptr<const TableInfo>(const Table&, rewrite::Draft&)> replace) {
    const auto source = Must(query::Source::Open(dir / "root/snapshots/1"));
    rewrite::Draft draft = Must(rewrite::Draft::Create(dir / root, Must(query::Scratch::Create())));
    for (const StoredFile& file : source->Files()) Must(draft.Copy(*source, file));
    query::OperatorParts parts = source->operators().front();
    const auto tables = Must(source->TablesOf(parts.front()));
    parts.front().tables.at(0).info = replace(*tables->files().at(0), draft);
    draft.Add(parts);
    Must(draft.Publish());
  }

  std::mt19937_64 random{1};
  SampleJob job{1, {}};
  std::map<std::int64_t, Sample> samples;
  simdjson::dom::parser parser;
};

TEST_F(LargeValues, InspectShowsTheirFilesAndCountsTheirBytes) {
  const std::set<std::string> files = ValueFiles("root");
  EXPECT_EQ(files.size(), 4);  // Of two instances, in two snapshots.
  std::int64_t bytes = 0;
  for (const std::string& file : files) bytes += std::ssize(ReadFile(file));
  EXPECT_EQ(ValueBytes("root"), bytes);
  EXPECT_TRUE(IsAbout(bytes, kLiveBytes + kLiveBytes / 10));

  const std::string shown = Weir("inspect root --filters");
  EXPECT_TRUE(Holds(shown, "in 4 value files"));
  for (const std::string& file : files) EXPECT_TRUE(Holds(shown, "value file " + file));
  const std::string json = Weir("inspect root --json");
  EXPECT_TRUE(IsAbout(Field(json.substr(json.find(R"("name":"value")")), "bytes"), bytes));
}

TEST_F(LargeValues, AQuerySkipsThemWithTheirTables) {
  ExpectEntries(Weir("dump root"));
  std::map<std::int64_t, std::string> stats;
  for (const std::int64_t id : {1, 2, 3}) {
    const std::string query = fmt::format("query root --where id={}", id);
    const ToolResult answer = Try(query + " --stats");
    ExpectEntries(answer.out, id);
    ExpectEntries(Weir(query + " --no-prune"), id);
    stats[id] = answer.err;
  }
  EXPECT_EQ(Field(stats[1], "files_read"), 6);  // The newer tables, but not their values.
  EXPECT_EQ(Field(stats[2], "files_read"), 4);
  EXPECT_EQ(Field(stats[3], "files_read"), 0);
}

TEST_F(LargeValues, AreFoundByAFieldThatIsLargeItself) {
  for (const std::int64_t key : {7, 10}) {
    const std::string answer = Weir("query root --where label=" + samples[key].label.value_or(""));
    EXPECT_EQ(Split(answer, '\n').size(), 1);
    EXPECT_EQ(Field(answer, "key"), key);
  }
}

TEST_F(LargeValues, AQueryForOneKeyReadsFewOthers) {
  const ToolResult answer = Try("query root --key 7 --stats");
  EXPECT_TRUE(Holds(answer.out, samples[7].label.value_or("")));
  EXPECT_LT(Field(answer.err, "bytes_read"), Field(answer.err, "bytes_total") / 10);
}

// Together they are larger than the tool's cache.
TEST_F(LargeValues, AScanThatTakesTurnsAmongManyFilesReadsEachOnce) {
  for (std::int64_t key = 0; key < 6400; ++key) Put(key, key % 64);
  job.Publish(dir / "large");
  Weir("export large --to copy --cluster-by id --file-entries 100");
  const std::string stats = Try("query copy --where id=-1 --no-prune --stats").err;
  EXPECT_EQ(Field(stats, "files_read"), 2 * 64);
  EXPECT_LT(Field(stats, "bytes_read"), Field(stats, "bytes_total") * 5 / 4);
}

TEST_F(LargeValues, AFileThatIsDamagedCutShortOrMissingIsNamed) {
  Weir("verify root");
  const std::string file = *ValueFiles("root/snapshots/1").begin();
  const std::string intact = ReadFile(file);
  const auto expect = [&](const std::string& problem) {
    const ToolResult verdict = Try("verify root");
    EXPECT_EQ(verdict.exit_code, 1);
    EXPECT_EQ(LinesWith(verdict.out, ": /"), Words{problem + ": " + file}) << verdict.out;
    EXPECT_EQ(LinesWith(verdict.out, "affects").size(), 2);
    for (const std::string command :
         {"dump root/snapshots/1", "export root/snapshots/1 --to copy",
          "rescale root --parallelism 3 --to copy", "diff root/snapshots/1 root"}) {
      const ToolResult result = Try(command);
      EXPECT_EQ(result.exit_code, 1) << command;
      EXPECT_TRUE(Holds(result.err, fs::path(file).filename())) << command;
    }
    EXPECT_FALSE(fs::exists(dir / "copy"));
  };
  WriteFile(file, std::string(intact).replace(intact.size() / 2, 1, "!"));
  expect("damaged");
  WriteFile(file, intact.substr(0, intact.size() - 1));
  expect("damaged");
  fs::remove(file);
  expect("missing");
}

TEST_F(LargeValues, TheOtherStatesOutliveAMissingFile) {
  job.Run(300);
  job.Publish(dir / "mixed");
  const std::string before = Weir("dump mixed --state map");
  ASSERT_FALSE(before.empty());
  const auto size_of = [](const std::string& file) { return fs::file_size(file); };
  fs::remove(std::ranges::max(ValueFiles("mixed"), {}, size_of));

  EXPECT_EQ(Try("dump mixed --state value").exit_code, 1);
  options.input = Weir("dump mixed --state map");
  Weir("import - --like mixed --to whole --allow-removal");
  Weir("verify whole");
  EXPECT_EQ(Weir("dump whole"), before);
}

TEST_F(LargeValues, VerifyNoticesAPointerBeyondItsFile) {
  Forge("forged", [](const Table& table, rewrite::Draft& draft) {
    TableCursor rows(table);
    Must(rows.Seek({}));
    ValuePointer pointer = Must(table.PointerIn(rows.row()));
    pointer.offset = table.info().values.at(0).file.size - pointer.stored_size + 1;
    const TableHome home = {draft.scratch().directory, std::make_shared<BlockCache>(0)};
    const RowRules rules;
    RunWriter writer(home, rules, Family::kRows);
    Must(writer.AddPointer(rows.key(), pointer, table));
    const std::shared_ptr<const Table> written = Must(writer.Finish()).tables.at(0);
    draft.Keep(*written);
    return written->shared_info();
  });
  const ToolResult verdict = Try("verify forged");
  EXPECT_EQ(verdict.exit_code, 1);
  EXPECT_TRUE(Holds(verdict.out, "a row points to"));
  ExpectRefusal("dump forged", 1, "beyond its end");
}

TEST_F(LargeValues, VerifyNoticesPointersIntoAFileThatIsNotListed) {
  Forge("forged", [](const Table& table, rewrite::Draft&) {
    const auto info = std::make_shared<TableInfo>(table.info());
    info->values.clear();
    return info;
  });
  const ToolResult verdict = Try("verify forged");
  EXPECT_EQ(verdict.exit_code, 1);
  EXPECT_TRUE(Holds(verdict.out, "other value files"));
  ExpectRefusal("dump forged", 1, "pointer to a value");
}

TEST_F(LargeValues, GcRemovesTheirFilesOnceNoSnapshotNeedsThem) {
  const std::set<std::string> files = ValueFiles("root");
  Weir("export root --to root");
  const auto left_without = [&](const std::string& snapshot) {
    EXPECT_TRUE(fs::remove(dir / ("root/snapshots/" + snapshot)));
    Weir("gc root");
    Weir("verify root");
    return std::ranges::count_if(files, [](const std::string& file) { return fs::exists(file); });
  };
  EXPECT_EQ(left_without("0000000001"), files.size());
  EXPECT_EQ(left_without("0000000002"), 0);
  ExpectEntries(Weir("dump root"));
}

TEST_F(LargeValues, RewritesKeepThemApartAndLeaveOutTheOverwritten) {
  Write("dump.jsonl", Weir("dump root"));
  Weir("rescale root --parallelism 3 --max-parallelism 5 --to regrouped");
  int number = 0;
  for (const std::string command :
       {"export root", "export root --cluster-by id --file-entries 20",
        "import dump.jsonl --like root", "rescale regrouped --max-parallelism 8"}) {
    SCOPED_TRACE(command);
    const std::string copy = fmt::format("copy-{}", ++number);
    Weir(command + " --to " + copy);
    Weir("verify " + copy);
    EXPECT_TRUE(IsAbout(ValueBytes(copy), kLiveBytes));
    EXPECT_EQ(Weir("diff root --json " + copy), "");
    SampleJob(1, {.parallelism = 1, .restore = dir / copy}).Publish(dir / "restored");
    ExpectEntries(Weir("dump restored"));
    ExpectEntries(Weir("query --where id=2 " + copy), 2);
  }
  EXPECT_EQ(Field(Try("query copy-2 --where id=2 --stats").err, "files_read"), 2);
}

TEST_F(LargeValues, ARescaleCopiesTheirFilesAndPlansWithThem) {
  const std::string plan = Weir("rescale root --parallelism 1 --json");
  EXPECT_EQ(Field(plan, "files"), 8);
  EXPECT_TRUE(IsAbout(Field(plan, "bytes"), ValueBytes("root")));
  Weir("rescale root --parallelism 3 --to copy");
  Weir("verify copy");
  EXPECT_EQ(ValueBytes("copy"), ValueBytes("root"));
  ExpectEntries(Weir("dump copy"));
}

TEST_F(LargeValues, DiffSeesWhichChanged) {
  const Words lines = Split(Weir("diff root/snapshots/1 root --json"), '\n');
  EXPECT_EQ(lines.size(), kKeys / 10);
  for (const std::string& line : lines) {
    const Sample& sample = samples.at(Field(line, "key"));
    EXPECT_EQ(sample.id, 2);
    EXPECT_TRUE(Holds(line, sample.label.value_or("")));
  }
}

}  // namespace
}  // namespace weir::test
