// Change streams: deletes, truncates and updates of keys, on Weir and on RocksDB.

#include <fmt/format.h>

#include <map>
#include <optional>

#include "replay/helpers.h"

namespace weir::test {
namespace {

struct Change {
  std::string ToJson() const {
    const auto row = [&](int key, bool is_there) {
      return is_there ? fmt::format(R"({{"id":{},"v":{}}})", key, value) : "null";
    };
    return fmt::format(
        R"({{"before":{}, "after":{},"source":{{"table":"{}"}},"op":"{}","ts_ms":{}}})",
        row(former_id, op == 'u' || op == 'd'), row(id, op != 'd' && op != 't'), table, op,
        seconds);
  }

  char op = 'c';
  char table = 'a';
  int id = 0;
  int former_id = 0;
  int value = 0;
  int seconds = 0;
};

std::vector<Change> RandomChanges(std::uint64_t seed, int count) {
  std::mt19937_64 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<Change> changes;
  for (int i = 0; i < count; ++i) {
    Change change = {below(200) == 0 ? 't' : "rcuuud"[below(6)], "ab"[below(2)], below(30)};
    change.former_id = change.op == 'u' && below(10) == 0 ? below(30) : change.id;
    change.value = below(2);
    change.seconds = 1000 + i / 4 - below(40);
    changes.push_back(change);
  }
  return changes;
}

std::string ToLines(const std::vector<Change>& changes) {
  std::string text;
  for (const Change& change : changes)
    text += change.ToJson() + (change.op == 'd' ? "\nnull\n" : "\n");
  return text;
}

class ChangeModel {
 public:
  ChangeModel(const std::vector<Change>& changes, bool by_content, bool by_time)
      : by_content_(by_content), by_time_(by_time) {
    for (const Change& change : changes) {
      if (Apply(change)) output += change.ToJson() + "\n";
    }
    counts["events"] = std::ssize(changes);
    counts["keys"] = std::ssize(rows);
  }

  struct Row {
    int value = 0;
    int accepted = 0;
  };
  std::map<std::string, Row> rows;
  std::map<std::string, std::int64_t> counts = {{"skipped_unchanged", 0}, {"skipped_stale", 0}};
  std::string output;

 private:
  bool Clear(const std::string& key, int seconds) {
    const auto found = rows.find(key);
    if (found != rows.end() && by_time_ && seconds < found->second.accepted) return false;
    if (WasClearedAfter(key, seconds)) return false;
    rows.erase(key);
    cleared_at_[key] = seconds;
    return true;
  }

  bool WasClearedAfter(const std::string& key, int seconds) {
    return by_time_ && seconds < cleared_at_[key];
  }

  // Returns whether the change is in the output.
  bool Apply(const Change& change) {
    const auto key_of = [&](int id) { return fmt::format("{},{}", id, change.table); };
    const auto count = [&](const std::string& outcome) {
      ++counts[outcome];
      return !outcome.starts_with("skipped");
    };
    const auto takes_row = [&](int id) {
      return rows.contains(key_of(id)) && Clear(key_of(id), change.seconds);
    };
    if (change.op == 't') {
      bool clears = false;
      for (int id = 0; id < 30; ++id) clears = takes_row(id) || clears;
      return count("truncates") && clears;
    }
    if (change.op == 'd')
      return count(Clear(key_of(change.id), change.seconds) ? "deleted" : "skipped_stale");
    const bool moves =
        change.former_id != change.id && takes_row(change.former_id) && count("moved");
    if (WasClearedAfter(key_of(change.id), change.seconds)) return count("skipped_stale") || moves;
    const auto [at, is_new] = rows.try_emplace(key_of(change.id));
    Row& row = at->second;
    if (!is_new && by_time_ && change.seconds <= row.accepted)
      return count("skipped_stale") || moves;
    row.accepted = change.seconds;
    if (!is_new && by_content_ && row.value == change.value)
      return count("skipped_unchanged") || moves;
    row.value = change.value;
    return count("written");
  }

  bool by_content_;
  bool by_time_;
  std::map<std::string, int> cleared_at_;
};

class ChangesTest : public ToolTest {
 protected:
  const std::vector<Change> changes = RandomChanges(1, 1500);
  const std::string job = "in.json --format debezium --key id,source.table --time ts_ms ";
};

TEST_F(ChangesTest, EveryFilterAgreesWithAPlainMapOnBothStores) {
  Write("in.json", ToLines(changes));
  for (const std::string filter : {"none", "content", "time", "both"}) {
    const ChangeModel model(changes, filter == "content" || filter == "both",
                            filter == "time" || filter == "both");
    std::vector<std::pair<std::int64_t, std::int64_t>> bytes;
    for (const std::string store : {"--snapshot-every 2m", "--write-through"}) {
      SCOPED_TRACE(filter + " " + store);
      const std::string report = Replay(job + store + " --output out.jsonl --filter " + filter);
      for (const auto& [name, count] : model.counts) EXPECT_EQ(Field(report, name), count) << name;
      EXPECT_TRUE(Read("out.jsonl") == model.output);
      bytes.emplace_back(Field(report, "bytes_offered"), Field(report, "bytes_accepted"));
    }
    EXPECT_EQ(bytes.front(), bytes.back()) << filter;
  }
}

TEST_F(ChangesTest, EitherOutputOfSeveralInstancesRebuildsTheTable) {
  Write("in.json", ToLines(changes));
  Replay(job + "--parallelism 3 --output out.jsonl --snapshots first");
  Replay("out.jsonl" + job.substr(job.find(' ')) + "--snapshots second");
  EXPECT_EQ(KeyedState("second"), KeyedState("first"));

  std::map<std::string, int> expected;
  for (const auto& [key, row] : ChangeModel(changes, true, false).rows) expected[key] = row.value;
  for (const std::string store : {"--parallelism 3", "--parallelism 2 --write-through"}) {
    Replay(job + store + " --output out.csv");
    const Words names = Split(Split(Read("out.csv"), '\n')[0], ',');
    ASSERT_EQ(names, (Words{"id", "v", "source.table", "ts_ms", "__deleted"}));
    std::map<std::string, int> table;
    for (const std::string& row : Rows("out.csv")) {
      const Words fields = Split(row, ',');
      const std::string key = fields[0] + "," + fields[2];
      table.erase(key);
      if (fields[4] == "false") table[key] = std::stoi(fields[1]);
    }
    EXPECT_EQ(table, expected) << store;
  }
}

TEST_F(ChangesTest, AResumedRunEndsLikeOneThatNeverStopped) {
  Write("in.json", ToLines(changes));
  const std::string expiring = job + "--filter both --ttl 40s --index v ";
  Replay(expiring + "--snapshots whole");
  Replay(expiring + "--snapshots parts --stop-after 700");
  Replay(expiring +
         "--snapshots parts --restore parts --parallelism 2 --compare --snapshot-every 400");
  EXPECT_EQ(KeyedState("parts"), KeyedState("whole"));
  ExpectRefusal("replay in.json --key op --format jsonl --restore parts", 1, "cannot resume");
}

TEST_F(ChangesTest, ASnapshotWithinATruncateResumesBeforeIt) {
  std::string text;
  for (int id = 0; id < 400; ++id)
    text += fmt::format(R"({{"op":"c","after":{{"id":"{:0>1000}"}}}})"
                        "\n",
                        id);
  Write("in.json", text + R"({"op":"t"})"
                          "\n"
                          R"({"op":"c","after":{"id":1}})");
  Replay("in.json --format debezium --key id --snapshots s --local-disk 1M --retain 0");
  for (const auto& snapshot : std::filesystem::directory_iterator(dir / "s/snapshots")) {
    EXPECT_EQ(Field(Replay("in.json --key id --restore " + snapshot.path().string()), "keys"), 1);
  }
}

TEST_F(ChangesTest, ARowThatComesAgainAfterItsDeleteStaysDeleted) {
  const Change row = {'c', 'a', 1, 1, 0, 5};
  Write("in.json", ToLines({row, {'d', 'a', 1, 1, 0, 6}, row}));
  const std::string by_time = job + "--filter time ";
  EXPECT_EQ(Field(Replay(by_time), "keys"), 0);
  Replay(by_time + "--snapshots s --stop-after 2");
  EXPECT_EQ(Field(Replay(by_time + "--restore s"), "keys"), 0);
  EXPECT_EQ(Field(Replay(by_time + "--restore s --write-through"), "keys"), 0);
}

TEST_F(ChangesTest, AStaleMoveOrTruncateIsNotInTheOutput) {
  const std::string rows = ToLines({{'c', 'a', 1, 1, 0, 9}, {'c', 'a', 2, 2, 0, 9}});
  Write("in.json",
        rows + ToLines({{'u', 'a', 2, 1, 1, 5}, {'u', 'a', 2, 3, 1, 5}, {'t', 'a', 0, 0, 0, 5}}));
  const std::string report = Replay(job + "--filter time --output out.jsonl");
  EXPECT_EQ(Read("out.jsonl"), rows);
  EXPECT_EQ(Field(report, "skipped_stale"), 2);
  EXPECT_EQ(Field(report, "keys"), 2);
}

TEST_F(ChangesTest, ATruncateClearsItsTableWhateverElseIsInTheKey) {
  options.input = R"({"topic":"a","partition":1,"key":"1","payload":{"op":"c","after":{"id":1}}}
{"topic":"b","partition":1,"key":"2","payload":{"op":"c","after":{"id":2}}}
{"topic":"a","partition":0,"key":null,"payload":{"op":"t"}})";
  EXPECT_EQ(Field(Replay("- --format debezium --key key"), "keys"), 0);
  EXPECT_EQ(Field(Replay("- --format debezium --key topic,key"), "keys"), 1);
  EXPECT_EQ(Field(Replay("- --format debezium --key topic,partition,id"), "keys"), 1);
}

TEST_F(ChangesTest, ANullOfTheDatabaseIsAbsentAndDiffersFromTheWord) {
  options.input = R"({"op":"c","after":{"id":1,"v":null}}
{"op":"u","after":{"id":1,"v":"null"}}
{"op":"u","after":{"id":1,"v":null}})";
  Replay("- --format debezium --key id --snapshots s --output out.csv");
  EXPECT_EQ(Rows("out.csv"), (Words{"1,,false", "1,null,false", "1,,false"}));
  EXPECT_TRUE(Holds(Weir("dump s"), R"({"v":null})"));
}

TEST_F(ChangesTest, AnUnavailableValueKeepsTheStoredOne) {
  options.input = R"({"op":"c","after":{"id":1,"v":1,"doc":"{\"a\":7}"}}
{"op":"u","after":{"id":1,"v":1,"doc":"__debezium_unavailable_value"}}
{"op":"u","after":{"id":1,"v":2,"doc":"__debezium_unavailable_value"}})";
  for (const std::string store : {"", " --write-through"}) {
    Replay("- --format debezium --key id --output out.csv" + store);
    EXPECT_EQ(Rows("out.csv"), (Words{R"(1,1,"{""a"":7}",false)", R"(1,2,"{""a"":7}",false)"}));
    Replay("- --format debezium --key id --content v,doc.a --output out.csv" + store);
    EXPECT_EQ(Rows("out.csv"), (Words{"1,1,7,,false", "1,2,7,,false"}));
  }
}

TEST_F(ChangesTest, TheOutputOfAConsoleDumpKeepsItsDeletes) {
  options.input = "a\t{\"v\":1}\nb\t{\"v\":1}\na\tnull\n";
  Replay("- --key key --output out.jsonl --snapshots first");
  EXPECT_TRUE(Holds(Read("out.jsonl"), R"({"key":"a","payload":null})"));
  EXPECT_EQ(Field(Replay("out.jsonl --format kcat --key key --snapshots second"), "keys"), 1);
  EXPECT_EQ(KeyedState("second"), KeyedState("first"));
}

TEST_F(ChangesTest, WindowsCountRowsAndNoDeletes) {
  options.input = ToLines({{'c', 'a', 1, 1, 0, 1},
                           {'d', 'a', 1, 1, 0, 2},
                           {'t', 'a', 0, 0, 0, 3},
                           {'c', 'a', 1, 1, 0, 4}});
  const std::string report =
      Replay("- --format debezium --key id --time ts_ms --window tumbling:1m --output out.jsonl");
  EXPECT_EQ(Read("out.jsonl"), R"({"id":"1","start":0,"end":60000,"count":2})"
                               "\n");
  EXPECT_TRUE(Holds(report, R"("events":4,"keys":0,"written":2,"deleted":1,"truncates":1)"));
}

TEST_F(ChangesTest, TablesThatShareTheirKeysAreReported) {
  options.input = ToLines({{'c', 'a'}, {'c', 'b'}});
  EXPECT_TRUE(
      Holds(Try("replay - --format debezium --key id").err, "'a' and 'b' share their keys"));
  EXPECT_TRUE(Holds(Try("replay - --key after.id").err, "--format debezium"));
}

}  // namespace
}  // namespace weir::test
