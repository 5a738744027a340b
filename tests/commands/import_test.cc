// Repairing the state of a replay, as a user does.

#include <fmt/format.h>

#include "commands/helpers.h"

namespace weir::test {
namespace {

class Repair : public ToolTest {
 protected:
  // Stops before the last row, which is stale.
  void SetUp() override {
    Write("in.csv",
          "sku,t,price\na,2024-01-02,20\nb,2024-01-02,5\nc,2024-01-02,1\nd,2024-01-02,2\n"
          "a,2024-01-01,10\n");
    Replay("in.csv --key sku --time t --filter time --stop-after 4 --snapshots snaps");
    dump = Weir("dump snaps");
  }

  std::string Resume(const std::string& root) {
    Replay("in.csv --key sku --time t --filter time --snapshots done --restore " + root);
    return Weir("query done --key a");
  }

  std::string Without(const Words& keys) const {
    std::string lines = dump;
    for (const std::string& key : keys) {
      lines = Replaced(lines, LinesWith(dump, "[\"" + key + "\"],\"namespace").at(0) + '\n', "");
    }
    return lines;
  }

  std::string dump;
};

TEST_F(Repair, AStaleRowStaysStaleAfterADumpAndAnImport) {
  options.input = dump;
  const std::string report = Weir("import - --like snaps --to repaired");
  EXPECT_TRUE(Holds(Resume("repaired"), R"("price":"20")"));
  EXPECT_TRUE(Holds(report, "nothing is added, changed or removed"));
}

TEST_F(Repair, ARowWrittenByHandIsGuardedByItsOwnTime) {
  options.input = Without({"a"}) +
                  R"({"operator":"replay","state":"latest","kind":"value","key":["a"],)"
                  R"("value":{"t":"2024-01-02","price":"21"}})";
  Weir("import - --like snaps --to repaired");
  EXPECT_TRUE(Holds(Resume("repaired"), R"("price":"21")"));
}

TEST_F(Repair, BadJsonIsExplainedInPlainWords) {
  options.input = "[\n" + dump + "]\n";
  ExpectRefusal("import - --like snaps --to repaired", 1, "through jq -c '.[]'");
  options.input = Replaced(dump, "}}", "}");
  ExpectRefusal("import - --like snaps --to repaired", 1, "a brace, comma or quote is missing");
}

TEST_F(Repair, AReplayResumesFromADumpThatWentThroughDoubles) {
  options.input = ThroughDoubles(dump);
  Weir("import - --like snaps --to repaired");
  EXPECT_TRUE(Holds(Resume("repaired"), R"("price":"20")"));
  EXPECT_EQ(Weir("dump repaired"), dump);
}

TEST_F(Repair, AnEntryMayBeSpreadOverLines) {
  std::string spread;
  for (const std::string& line : Split(dump, '\n')) {
    spread += "{\n  " + Replaced(line.substr(1, line.size() - 2), ",", ",\n  ") + "\n}\n";
  }
  options.input = spread;
  Weir("import - --like snaps --to repaired");
  EXPECT_EQ(Weir("dump repaired"), dump);
  options.input.resize(spread.size() - 2);
  ExpectRefusal("import - --like snaps --to repaired", 1, "not one line of JSON");
}

TEST_F(Repair, DiffShowsFilterTimesThatWereLost) {
  const std::string line = LinesWith(dump, R"("key":["a"],"namespace")").at(0);
  const std::size_t start = line.find(R"(,"filter_times")");
  options.input =
      Replaced(dump, line, line.substr(0, start) + line.substr(line.find('}', start) + 1));
  Weir("import - --like snaps --to repaired");
  const Words differences = Split(Weir("diff snaps repaired --json"), '\n');
  ASSERT_EQ(differences.size(), 1);
  EXPECT_TRUE(Holds(differences[0], R"("key":["a"],"namespace":null,"filter_times_before":{)"));
  EXPECT_TRUE(Holds(Resume("repaired"), R"("price":"20")"));  // By the time in the row.
}

TEST_F(Repair, ImportPrintsWhatItAddsChangesAndRemoves) {
  options.input = Replaced(Without({"c", "d"}), R"("price":"5")", R"("price":"6")") +
                  Replaced(LinesWith(dump, R"("price":"20")").at(0), R"(["a"])", R"(["e"])");
  EXPECT_TRUE(Holds(Weir("import - --like snaps --to one --json"),
                    R"("states":[{"operator":"replay","state":"latest","before":4,"added":1,)"
                    R"("changed":1,"removed":2}])"));
  Words row = Split(LinesWith(Weir("import - --like snaps --to two"), "latest").at(0), ' ');
  std::erase(row, "");
  EXPECT_EQ(row, (Words{"replay", "latest", "4", "1", "1", "2"}));
}

TEST_F(Repair, OverHalfOfAStateIsRemovedOnlyOnRequest) {
  for (const std::string& input : {Weir("query snaps --key a"), Without({"b", "c", "d"})}) {
    options.input = input;
    ExpectRefusal("import - --like snaps --to snaps", 1, "3 of the 4 lines of state 'latest'");
    EXPECT_EQ(Weir("dump snaps"), dump);
  }
  Weir("import - --like snaps --to snaps --allow-removal");
  EXPECT_EQ(Weir("dump snaps"), Without({"b", "c", "d"}));
}

TEST_F(Repair, OperatorStateIsGuardedButMayBeEdited) {
  const std::string position = LinesWith(dump, "\"fingerprint\"").at(0);
  options.input = Replaced(dump, position + '\n', "");
  ExpectRefusal("import - --like snaps --to repaired", 1, "1 of the 1 line of state");
  options.input = Replaced(dump, R"("rows":4)", R"("rows":3)");
  EXPECT_TRUE(Holds(Weir("import - --like snaps --to repaired --json"),
                    R"("before":1,"added":0,"changed":1,"removed":0)"));
}

TEST_F(Repair, ASnapshotThatWasTakenSinceTheDumpIsGuardedToo) {
  std::string rows = Read("in.csv");
  for (int key = 0; key < 5; ++key) rows += fmt::format("{},2024-01-03,1\n", key);
  Write("in.csv", rows);
  Replay("in.csv --key sku --time t --filter time --snapshots snaps --restore snaps");
  options.input = dump;
  ExpectRefusal("import - --like snaps/snapshots/1 --to snaps", 1, "5 of the 9 lines");
}

TEST_F(Repair, ADamagedSnapshotIsReplacedOnlyOnRequest) {
  for (const auto& file : std::filesystem::directory_iterator(dir / "snaps/data")) {
    std::filesystem::resize_file(file, 1);
  }
  options.input = dump;
  ExpectRefusal("import - --like snaps --to repaired", 1, "--allow-removal");
  Weir("import - --like snaps --to repaired --allow-removal");
  EXPECT_EQ(Weir("dump repaired"), dump);
}

}  // namespace
}  // namespace weir::test
