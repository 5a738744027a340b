// Input beyond a limit is refused with its cause. The tool runs under caps on memory and CPU time
// that it would break if it tried to take the input in.

#include <fmt/format.h>

#include <filesystem>

#include "replay/helpers.h"

namespace weir::test {
namespace {

constexpr std::size_t kMiB = 1 << 20;

class Limits : public ToolTest {
 protected:
  void SetUp() override {
    options.max_memory = 384 * kMiB;
    options.max_cpu_seconds = 30;
    Write("small.csv", "k,v\na,1\n");
    Replay("small.csv --key k --snapshots snaps");
  }

  // Goes on with zeros, which take no room on the disk.
  void WriteHuge(const std::string& name, const std::string& start) {
    std::filesystem::create_directories(std::filesystem::path(dir / name).parent_path());
    Write(name, start);
    std::filesystem::resize_file(dir / name, std::uint64_t{16} << 30);
  }

  void ExpectImportRefusal(const std::string& key, const std::string& value,
                           const std::string& phrase) {
    const std::string line = Split(Weir("query snaps --state latest"), '\n').at(0);
    Write("in.jsonl", fmt::format(R"({}"key":{},"value":{}}})",
                                  line.substr(0, line.find("\"key\":")), key, value));
    ExpectRefusal("import in.jsonl --like snaps --to repaired", 1, phrase);
    EXPECT_FALSE(std::filesystem::exists(dir / "repaired"));
  }
};

TEST_F(Limits, ARowThatNeverEnds) {
  const std::string text(17 * kMiB, 'x');
  for (const std::string start : {"", "k,v\na,", "k,v\na,\"", "{\"k\":1}\n{\"k\":\""}) {
    WriteHuge("in", start + text);
    ExpectRefusal("replay in --key k", 1, "limit of 16777216 bytes");
  }
}

TEST_F(Limits, TheLargestRowAndKeyAreTaken) {
  Write("in.csv", "k,v\n" + std::string(kMiB - 16, 'k') + "," + std::string(14 * kMiB, 'v') + "\n");
  EXPECT_EQ(Field(Replay("in.csv --key k --snapshots large"), "written"), 1);
  EXPECT_GT(Weir("dump large").size(), 14 * kMiB);
}

TEST_F(Limits, ALongKeyIsTaken) {
  const std::string key(2 * kMiB, 'k');
  Write("in.csv", "k,v\n" + key + ",1\n");
  Replay("in.csv --key k --snapshots long");
  Write("in.jsonl", Weir("dump long"));
  Weir("import in.jsonl --like long --to copy");
  EXPECT_TRUE(Holds(Weir("dump copy"), key));
}

TEST_F(Limits, MillionsOfColumns) {
  Write("in.csv", "k" + std::string(8 * kMiB, ',') + "z\n");
  ExpectRefusal("replay in.csv --key k", 1, "columns");
  std::string line = "{\"k\":1";
  for (int field = 0; field < 1'000'000; ++field) line += fmt::format(",\"{}\":0", field);
  Write("in.jsonl", line + "}\n");
  ExpectRefusal("replay in.jsonl --key k", 1, "columns");
}

TEST_F(Limits, DeepNesting) {
  const std::string nest = std::string(kMiB, '[') + std::string(kMiB, ']');
  Write("in.jsonl", "{\"k\":1,\"v\":" + nest + "}\n");
  ExpectRefusal("replay in.jsonl --key k", 1, "nest");
  ExpectImportRefusal("[\"a\"]", nest, "nest");
}

TEST_F(Limits, HundredsOfInstancesThatShareFilesHaveASmallManifest) {
  std::string rows = "k,v\n";
  for (int row = 0; row < 50'000; ++row) rows += fmt::format("{},1\n", row);
  Write("in.csv", rows);
  Replay("in.csv --key k --snapshots one");
  Weir("rescale one --parallelism 500 --max-parallelism 32768 --to wide");
  Weir("export wide --to copy");
  Weir("rescale one --parallelism 1 --max-parallelism 32768 --to regrouped");
  Weir("rescale regrouped --parallelism 500 --to split");
  Weir("export split --to exported");
  Weir("rescale split --parallelism 3 --to joined");
  for (const std::string root : {"wide", "copy", "split", "exported", "joined"}) {
    EXPECT_LT(std::filesystem::file_size(dir / (root + "/snapshots/0000000001")), kMiB) << root;
    EXPECT_EQ(Weir("diff one " + root + " --json"), "");
  }
}

TEST_F(Limits, AHugeManifest) {
  WriteHuge("snaps/snapshots/0000000001", "WEIM");
  for (const std::string command : {"inspect", "dump", "replay small.csv --key k --restore"}) {
    ExpectRefusal(command + " snaps", 1, "limit");
  }
}

TEST_F(Limits, ASavepointThatClaimsBillionsOfOperators) {
  using namespace std::string_literals;
  WriteHuge("savepoint/_metadata",
            "\x49\x60\x67\x2D\0\0\0\6\0\0\0\0\0\0\0\1\0\0\0\0\x7F\xFF\xFF\xFF"s);
  ExpectRefusal("dump savepoint", 1, "limit");
}

}  // namespace
}  // namespace weir::test
