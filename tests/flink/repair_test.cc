// `weir patch` and `weir rescale` on Flink's state. The tests in flink/ restore what they write.

#include <fmt/ranges.h>

#include <filesystem>
#include <regex>

#include "commands/helpers.h"
#include "savepoint/flink_bytes.h"

namespace weir::test {
namespace {

namespace fs = std::filesystem;

class FlinkRepair : public ToolTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    fs::copy(WEIR_FLINK_FIXTURES, dir / "stored", fs::copy_options::recursive);
    if (source.starts_with("shared/")) {
      SKIP_WITHOUT_SHARED("flink/savepoints");
      Link("flink/savepoints", "shared");
    }
    lines = Dump(source);
  }

  Words Dump(const std::string& uri) { return Sorted(Split(Weir("dump " + uri), '\n')); }

  std::string Feed(const Words& input, const std::string& command) {
    options.input = fmt::to_string(fmt::join(input, "\n"));
    std::string printed = Weir(command);
    options.input.clear();
    return printed;
  }

  Words Keyed() const {
    Words keyed = lines;
    std::erase_if(keyed, [](const std::string& line) { return !Holds(line, R"("key_group":)"); });
    return keyed;
  }

  const std::string source = GetParam();
  Words lines;
};
INSTANTIATE_TEST_SUITE_P(Sources, FlinkRepair,
                         testing::Values("stored/canonical", "stored/native", "stored/job/chk-1",
                                         "shared/2-string-keys-windows/savepoint",
                                         "shared/3-compressed-ttl-files/savepoint"));

TEST_P(FlinkRepair, DeletesEntriesAndSetsThemAgainInASavepointThatNeedsNoOther) {
  std::mt19937_64 random(1);
  Words gone;
  std::ranges::copy_if(Keyed(), std::back_inserter(gone), [&](auto&) { return random() % 2 == 0; });
  Words rest;
  std::ranges::set_difference(lines, gone, std::back_inserter(rest));
  const std::string removed = Feed(gone, "patch " + source + " - --delete --json --to less");
  EXPECT_EQ(Field(removed, "removed"), gone.size());
  fs::remove_all(dir / "stored");
  EXPECT_EQ(Dump("less"), rest);

  const std::string added = Feed(lines, "patch less - --json --to again");
  EXPECT_EQ(Field(added, "added"), gone.size());
  EXPECT_EQ(Field(added, "changed"), 0);
  fs::remove_all(dir / "less");
  EXPECT_EQ(Dump("again"), lines);
}

TEST_P(FlinkRepair, DropsAnyStateOrOperatorAndKeepsAllElse) {
  std::set<std::pair<std::string, std::string>> states;
  const std::regex names(R"re(^\{"operator":"([^"]*)".*?,"state":"([^"]*)")re");
  for (const std::string& line : lines) {
    std::smatch match;
    const std::string start = line.substr(0, 300);
    ASSERT_TRUE(std::regex_search(start, match, names));
    states.emplace(match[1], match[2]);
  }
  const auto without = [&](const std::string& op, const std::string& state) {
    Words rest = lines;
    std::erase_if(rest, [&](const std::string& line) {
      return line.starts_with(R"({"operator":")" + op + '"') && Holds(line, state);
    });
    return rest;
  };
  for (const auto& [op, state] : states) {
    MustRunTool({"patch", source, "--operator", op, "--drop-state", state, "--to", "out"}, options);
    EXPECT_EQ(Dump("out"), without(op, R"("state":")" + state + '"')) << state;
    fs::remove_all(dir / "out");
  }
  Weir("patch " + source + " --to out --drop-operator " + states.rbegin()->first);
  EXPECT_EQ(Dump("out"), without(states.rbegin()->first, ""));
}

TEST_P(FlinkRepair, RegroupsEveryKeyAndBack) {
  const std::int64_t groups =
      Field(Weir("rescale " + source + " --max-parallelism 5 --json"), "old_max_parallelism");
  Weir("rescale " + source + " --max-parallelism 1000 --to wide");
  EXPECT_EQ(Weir("diff " + source + " wide --json"), "");
  EXPECT_NE(Dump("wide"), lines);
  // This proves that each key lies in its group among the 1,000.
  Weir("rescale wide --to back --max-parallelism " + std::to_string(groups));
  EXPECT_EQ(Dump("back"), lines);
}

TEST_P(FlinkRepair, LeavesNothingBehindWhenItRefuses) {
  const Words keyed = Keyed();
  options.input = keyed.front() + '\n' + keyed.back() + '\n' + keyed.back();
  ExpectRefusal("patch " + source + " - --to out", 1, "line 3 gives the same entry as line 2");
  options.input =
      std::regex_replace(keyed.front(), std::regex(R"("key":[^,]*)"), R"("key":[true])");
  ExpectRefusal("patch " + source + " - --to out", 1, "line 1: key");
  ExpectRefusal("rescale " + source + " --parallelism 3 --to out", 1,
                "give only --max-parallelism");
  ExpectRefusal("delete " + source, 1, "is Flink's");
  EXPECT_TRUE(!fs::exists(dir / "out") || fs::is_empty(dir / "out"));
}

class FlinkRepairOf : public ToolTest {};

TEST_F(FlinkRepairOf, KeysThatOnlyJavaCanReadIsRefusedByNameButTheirStateCanBeDropped) {
  fs::copy(WEIR_INLINE_FIXTURES, dir / "inline", fs::copy_options::recursive);
  const std::string before = Weir("dump inline/job");
  options.input = LinesWith(before, R"("state":"visits")").at(0);
  ExpectRefusal("patch inline/job - --delete --to out", 1,
                "only Java can tell where its key, 'Kryo<");
  ExpectRefusal("rescale inline/job --max-parallelism 9 --to out", 1, "operator 'opaque'");
  Weir("patch inline/job --drop-operator opaque --to out");
  Weir("rescale out --max-parallelism 9 --to wide");
  EXPECT_EQ(Split(Weir("dump wide"), '\n').size(),
            Split(before, '\n').size() - LinesWith(before, R"("operator":"opaque")").size());
}

TEST_F(FlinkRepairOf, HexTakesNoPartOfAKeyForTheKeyAndNoListForAnElement) {
  fs::copy(WEIR_FLINK_FIXTURES "/../../savepoint/fixtures/types", dir / "types");
  const std::string dump = Try("dump types").out;
  const std::string line =
      LinesWith(dump, R"("key":{"hex":"03016beb"},"namespace":null,"value")").at(0);
  options.input = line;
  EXPECT_TRUE(Holds(Weir("patch types - --to same"), "1 unchanged"));
  options.input = Replaced(line, "03016beb", "0301");
  ExpectRefusal("patch types - --to out", 1, "no state has its key in group");
  options.input = std::regex_replace(LinesWith(dump, R"("state":"kryo list")").at(0),
                                     std::regex(R"("value":(.*)\}$)"), R"("value":[$1]})");
  ExpectRefusal("patch types - --to out", 1, "only Java can tell where");
  ExpectRefusal("patch types --drop-state custom --to out", 1, "unknown serializer");
}

TEST_F(FlinkRepairOf, RecordsInFlightLosesAndMisdirectsNone) {
  const auto op = [](char id, int groups, const std::string& outputs) {
    return std::string(16, id) + Int(1) + Int(groups) + Byte(0) + Int(1) + Int(0) + Int(0) +
           Int(0) + Byte(0) + Byte(0) + Int(0) + outputs;
  };
  const std::string channel = Int(0) + Int(0) + Int(0) + Int(1) + Long(0) + Long(4) + Byte(1) +
                              Utf("buffers") + Int(4) + "data";
  fs::create_directory(dir / "unaligned");
  Write("unaligned/_metadata", Int(0x4960672D) + Int(3) + Long(1) + Int(0) + Int(2) +
                                   op('a', 1, Int(1) + channel) + op('b', 8, Int(0)));
  ExpectRefusal("rescale unaligned --max-parallelism 9 --to out", 1, "has records in flight");
  const Words ids = {"61616161616161616161616161616161", "62626262626262626262626262626262"};
  ExpectRefusal("patch unaligned --to out --drop-operator " + ids[0], 1, "has records in flight");
  Weir("patch unaligned --to out --drop-operator " + ids[1]);
  EXPECT_TRUE(Holds(Read("out/_metadata"), channel));
}

TEST_F(FlinkRepairOf, OperatorStateAppendsToAListAndChangesEachBroadcastMap) {
  SKIP_WITHOUT_SHARED("flink/savepoints");
  Link("flink/savepoints/3-compressed-ttl-files/savepoint", "source");
  const std::string before = Weir("dump source");
  const std::string rule = LinesWith(before, R"("kind":"broadcast")").at(0);
  const Words splits = LinesWith(before, R"("kind":"split","index":0)");
  const std::string appended = Replaced(splits.at(0), R"("index":0,)", "");
  options.input = Replaced(rule, "{", R"({"delete":true,)") + '\n' + appended;
  EXPECT_TRUE(Holds(Weir("patch source - --to out"), "1 added, 0 changed, 1 removed"));
  const std::string after = Weir("dump out");
  const std::string pair = rule.substr(rule.find(R"("state":)"));
  EXPECT_EQ(LinesWith(before, pair).size(), 2);
  EXPECT_EQ(LinesWith(after, pair).size(), 0);
  EXPECT_EQ(Split(after, '\n').size(), Split(before, '\n').size() - 1);
}

}  // namespace
}  // namespace weir::test
