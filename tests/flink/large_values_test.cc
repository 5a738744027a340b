// The tool on a native savepoint with value files, list fragments and clears. A backend makes its
// files, and Flink's part of it is made by hand.

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <set>

#include "backend/seams.h"
#include "commands/helpers.h"
#include "savepoint/flink_bytes.h"
#include "support/assertions.h"
#include "tools/inspect/flink/snappy_chunk.h"
#include "weir/raw_state.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

constexpr int kKeys = 20;
constexpr std::uint32_t kOwnGroups = 64;  // Those of the first subtask in MetadataWith().

StateDescriptor State(const std::string& name, const std::string& kind, const std::string& type) {
  return {.name = name,
          .host_data = Utf(name) + Int(0) + Int(1) + Utf("KEYED_STATE_TYPE") + Utf(kind) + Int(2) +
                       Utf("NAMESPACE_SERIALIZER") + Int(2) + Simple("Byte") +
                       Utf("VALUE_SERIALIZER") + Int(2) + type};
}

class FlinkLargeValues : public ToolTest {
 protected:
  FlinkLargeValues() {
    for (int key = 0; key < kKeys; ++key) {
      Put(key, 'a');
      for (int element = 0; element < 2000; ++element) Append(key, element);
    }
    Save("before");
    Put(3, 'b');
    Must(log.Clear());
    logs[3].clear();
    Append(3, -1);
    Append(4, -2);
    Save("after");
  }

  void Enter(int key) {
    Must(backend->SetKey(Long(key), key % kOwnGroups));
    Must(backend->SetNamespace(Byte(0)));
  }

  void Put(int key, char letter) {
    Enter(key);
    const std::string& text = texts[key] = std::to_string(key) + std::string(2000, letter);
    std::string bytes;
    AppendVarint(text.size() + 1, bytes);
    Must(value.Put(bytes + text));
  }

  void Append(int key, std::int64_t element) {
    Enter(key);
    Must(log.Append(Long(element)));
    logs[key] += fmt::format("{}{}", logs[key].empty() ? "" : ",", element);
  }

  void Save(const std::string& folder) {
    const Cut cut = Must(Must(backend->Snapshot()).Wait());
    fs::create_directory(dir / folder);
    std::string meta =
        "WEIR" + Int(1) + Blob(cut.description()) + Int(0) + Blob(Int(2) + Simple("Long"));
    meta += Int(2) + Blob(of_value.host_data) + Blob(of_log.host_data);
    meta += Int(flink::Crc32c(meta));
    Write(folder + "/meta", meta);
    std::string handle = Byte(5) + Long(1) + Utf("backend") + Int(0) + Int(kOwnGroups) +
                         RelativeFile("meta", meta.size()) + Int(0) + Int(cut.files().size());
    for (const CutFile& file : cut.files()) {
      fs::copy(file.path, dir / (folder + "/" + file.id));
      handle += Utf(file.id) + RelativeFile(file.id, file.size);
      if (file.path.ends_with(".values")) value_files.insert(file.id);
    }
    Write(folder + "/_metadata", MetadataWith(handle));
  }

  static Words ValuesIn(const std::string& lines) {
    Words values = Split(lines, '\n');
    for (std::string& line : values) {
      line.erase(0, line.find(R"("value":)") + 8).pop_back();
    }
    return values;
  }

  TempDir work;
  std::unique_ptr<Backend> backend = Must(Seams{.threads = false}.Open(
      {.directory = work.path(), .parallelism = 2, .key_groups = 128, .key_hash = KeyHash::kHost}));
  const StateDescriptor of_value = State("text", "VALUE", Simple("String"));
  const StateDescriptor of_log =
      State("log", "LIST",
            Composite("org.apache.flink.api.common.typeutils.base.ListSerializerSnapshot", 1) +
                Simple("Long"));
  RawValueState value = Must(RawValueState::Declare(*backend, of_value));
  RawListState log = Must(RawListState::Declare(*backend, of_log));
  std::map<int, std::string> texts;
  std::map<int, std::string> logs;
  std::set<std::string> value_files;
};

TEST_F(FlinkLargeValues, AreDumpedAndFound) {
  Words expected;
  for (const auto& [key, text] : texts) expected.push_back('"' + text + '"');
  for (const auto& [key, elements] : logs) expected.push_back('[' + elements + ']');
  EXPECT_TRUE(Sorted(ValuesIn(Weir("dump after"))) == Sorted(expected));
  EXPECT_EQ(ValuesIn(Weir("query after --state log --where value=-1")), Words{"[-1]"});
  EXPECT_EQ(ValuesIn(Weir("query after --state log --where value=0")).size(), kKeys - 1);
  EXPECT_EQ(ValuesIn(Weir("query after --where value=" + texts[3])), Words{'"' + texts[3] + '"'});
  EXPECT_EQ(Weir("query after --where value=3" + std::string(2000, 'a')), "");
}

TEST_F(FlinkLargeValues, DiffSeesWhichChanged) {
  Words changed;
  for (const std::string& line : Split(Weir("diff before after --json"), '\n')) {
    changed.push_back(
        fmt::format("{} {}", Holds(line, R"("state":"log")") ? "log" : "text", Field(line, "key")));
  }
  EXPECT_EQ(Sorted(changed), (Words{"log 3", "log 4", "text 3"}));
}

TEST_F(FlinkLargeValues, InspectShowsTheirFiles) {
  EXPECT_EQ(Field(Weir("inspect after --json"), "value_files_total"), value_files.size());
  const std::string shown = Weir("inspect after --filters");
  for (const std::string& file : value_files) EXPECT_TRUE(Holds(shown, file));
}

TEST_F(FlinkLargeValues, VerifyNamesAFileThatIsDamagedCutShortOrMissing) {
  Weir("verify after");
  ASSERT_GE(value_files.size(), 2);
  for (const std::string& file : value_files) {
    const std::string name = "after/" + file;
    const auto expect = [&](const std::string& problem) {
      const ToolResult verdict = Try("verify after");
      EXPECT_EQ(verdict.exit_code, 1);
      EXPECT_EQ(LinesWith(verdict.out, ": /"), Words{problem + ": " + dir / name}) << verdict.out;
    };
    const std::string intact = Read(name);
    Write(name, intact.substr(0, intact.size() - 1) + static_cast<char>(~intact.back()));
    expect("damaged");
    Write(name, intact.substr(0, intact.size() / 2));
    expect("damaged");
    fs::remove(dir / name);
    expect("missing");
    Write(name, intact);
  }
}

// Its stored bytes are 18 MB and its text 15 MB. As one tree, it would take 100 MB more.
TEST_F(FlinkLargeValues, AListOfMillionsTakesLittleMoreMemoryThanItsText) {
  for (int element = 0; element < 2'200'000; ++element) Append(kKeys, element);
  Save("long");
  options.max_memory = 256 << 20;
  EXPECT_TRUE(ValuesIn(Weir("query long --state log --where value=2199999")) ==
              Words{'[' + logs[kKeys] + ']'});
}

}  // namespace
}  // namespace weir::test
