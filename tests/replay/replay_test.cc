#include <sys/resource.h>

#include <cstdio>
#include <map>
#include <optional>

#include "replay/helpers.h"
#include "support/sanitizers.h"

namespace weir::test {
namespace {

using ReplayTest = ToolTest;

struct Rules {
  std::string flags;
  bool by_content = false;
  bool by_time = false;
  bool only_a = false;
  std::optional<std::int64_t> ttl_seconds;
};

struct Expected {
  Words written;
  std::int64_t unchanged = 0;
  std::int64_t stale = 0;
  std::int64_t keys = 0;
};

Expected Model(const std::vector<Reading>& readings, const Rules& rules) {
  struct Stored {
    Reading row;
    std::int64_t accepted = 0;
    std::int64_t refreshed = 0;
  };
  std::map<std::string, Stored> state;
  std::int64_t watermark = INT64_MIN;
  Expected expected;
  for (const Reading& reading : readings) {
    const std::int64_t time = reading.seconds * 1000;
    auto [at, is_new] = state.try_emplace(reading.key);
    Stored& stored = at->second;
    if (!is_new && rules.by_time && time <= stored.accepted) {
      ++expected.stale;
    } else {
      stored.accepted = time;
      stored.refreshed = std::max({stored.refreshed, time, watermark});
      if (!is_new && rules.by_content && stored.row.a == reading.a &&
          (rules.only_a || stored.row.b == reading.b)) {
        ++expected.unchanged;
      } else {
        stored.row = reading;
        expected.written.push_back(reading.ToCsv());
      }
    }
    if (rules.ttl_seconds && time - 1 > watermark) {
      watermark = time - 1;
      std::erase_if(state, [&](const auto& entry) {
        return entry.second.refreshed + *rules.ttl_seconds * 1000 <= watermark;
      });
    }
  }
  expected.keys = std::ssize(state);
  return expected;
}

// Keeps the order of each key's rows.
Words ByKey(Words rows) {
  std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.substr(0, row.find(',')); });
  return rows;
}

TEST_F(ReplayTest, EveryFilterAgreesWithAPlainMap) {
  const std::vector<Reading> readings = RandomReadings(1, 5000);
  Write("in.csv", ToCsv(readings));
  for (const Rules& rules :
       std::vector<Rules>{{"--filter none"},
                          {"--filter content", true},
                          {"--content a", true, false, true},
                          {"--filter time", false, true},
                          {"--filter both", true, true},
                          {"--ttl 100s", true, false, false, 100},
                          {"--ttl 100s --filter both", true, true, false, 100}}) {
    const Expected expected = Model(readings, rules);
    for (const std::string setup :
         {"--parallelism 1", "--parallelism 3 --snapshot-every 700", "--parallelism 2 --memory 64K",
          "--parallelism 2 --write-through --memory 64K",
          "--write-through --max-parallelism 999 --snapshot-every 400"}) {
      SCOPED_TRACE(rules.flags + " " + setup);
      const std::string report =
          Replay("in.csv --key k --time t --output out.csv " + rules.flags + " " + setup);
      EXPECT_EQ(Field(report, "events"), 5000);
      EXPECT_EQ(Field(report, "keys"), expected.keys);
      EXPECT_EQ(Field(report, "written"), std::ssize(expected.written));
      EXPECT_EQ(Field(report, "skipped_unchanged"), expected.unchanged);
      EXPECT_EQ(Field(report, "skipped_stale"), expected.stale);
      EXPECT_TRUE(ByKey(Rows("out.csv")) == ByKey(expected.written));
    }
  }
}

TEST_F(ReplayTest, AnUnchangedEventStillAdvancesTheTime) {
  options.input = "k,t,v\nx,5,A\nx,9,A\nx,7,B\n";
  EXPECT_EQ(Weir("replay - --key k --time t --filter both --output -"), "k,t,v\nx,5,A\n");
}

TEST_F(ReplayTest, RowsComeOutAsTheyWereRead) {
  const std::string text = "v,k 1,k.2\n\"a,\"\"b\"\"\nc\",x,\n\"'=A1\",,x\n\x01\x02,\x01,é\n";
  Write("in.csv", text);
  EXPECT_EQ(MustRunTool({"replay", "in.csv", "--key", "K.2,k 1", "--output", "-"}, options), text);
  options.input = "only\na\nb\na\n";
  EXPECT_EQ(Weir("replay - --key only --output -"), "only\na\nb\n");
}

TEST_F(ReplayTest, ADumpShowsKeysAsArraysAndValuesAsObjects) {
  Write("in.csv", "price,shop,sku,t\n1.50,a,x,1\n1.50,a,x,2\n");
  Replay("in.csv --key sku,shop --time t --index price,shop --snapshots s");
  const Words state = KeyedState("s");
  ASSERT_EQ(state.size(), 1U);
  EXPECT_TRUE(Holds(state[0], R"("key":["x","a"])"));
  EXPECT_TRUE(Holds(state[0], R"("value":{"price":"1.50","t":"1"})"));
}

TEST_F(ReplayTest, AFieldThatComesLateIsKeptFromAFileAndFromAPipe) {
  std::string text = "{\"k\":\"first\",\"a\":1}\n";
  for (int i = 0; i < 9000; ++i) text += R"({"k":"pad","a":")" + std::string(1000, 'x') + "\"}\n";
  text += R"({"k":"last","a":1,"late":"kept"})"
          "\n"
          R"({"k":"first","a":1})"
          "\n";
  Write("in.jsonl", text);
  const std::string from_file = Replay("in.jsonl --key k --snapshots file --output file.csv");
  options.input = text;
  const std::string from_pipe =
      Replay("- --key k --snapshots pipe --output pipe.csv --parallelism 2 --snapshot-every 4000");
  options.input.clear();
  for (const std::string& report : {from_file, from_pipe}) {
    EXPECT_EQ(Field(report, "written"), 3);
    EXPECT_EQ(Field(report, "skipped_unchanged"), 9000);
  }
  EXPECT_EQ(KeyedState("pipe"), KeyedState("file"));
  EXPECT_TRUE(Holds(Weir("dump pipe"), R"({"a":"1","late":"kept"})"));
  EXPECT_TRUE(Read("file.csv").starts_with("k,a,late\nfirst,1,\n"));
  EXPECT_TRUE(Read("pipe.csv").ends_with("\n\nk,a,late\nlast,1,kept\n"));
}

TEST_F(ReplayTest, TheReportNamesHotKeysAndSkippedLines) {
  Write("in.csv", "Readings of March\n" + ToCsv(RandomReadings(2, 20000)));
  const std::string json = Replay("in.csv --key k --parallelism 4");
  const std::string hottest = R"("hot_keys":[{"key":["hot"],"share":)";
  ASSERT_TRUE(Holds(json, hottest));
  EXPECT_NEAR(std::stod(json.substr(json.find(hottest) + hottest.size())), 0.5, 0.1);
  const std::string text = Weir("replay in.csv --key k");
  for (const char* phrase : {"20,000", "written to disk / offered", "  hot\n", "Skipped 1 line"}) {
    EXPECT_TRUE(Holds(text, phrase));
  }
}

TEST_F(ReplayTest, NamesMayBeSpelledAsWordsAndSpacesInKeysAreReported) {
  options.input = "Prices\nMachine Type,v\na,1\na ,1\n b,1\n";
  const ToolResult result = Try("replay - --key machine_type --json");
  EXPECT_EQ(Field(result.out, "keys"), 3);
  EXPECT_EQ(result.err, "weir: warning: line 4: the spaces around 'a ' count as part of the key\n");
}

TEST_F(ReplayTest, KeysCannotDriveTheTerminal) {
  options.input = "k,v\na\x1b[2Jb,1\n";
  EXPECT_TRUE(Holds(Weir("replay - --key k"), "a\\x1b[2Jb"));
}

TEST_F(ReplayTest, AHeaderAloneIsNoEvents) {
  options.input = "k,v\n";
  EXPECT_EQ(Field(Replay("- --key k --compare"), "events"), 0);
  EXPECT_TRUE(Holds(Weir("replay - --key k"), "Events"));
}

TEST_F(ReplayTest, ComparesFourRunsEvenOfAPipe) {
  const std::vector<Reading> readings = RandomReadings(3, 3000);
  options.input = ToCsv(readings);
  const std::string json = Replay("- --key k --time t --compare --output out.csv");
  const Expected expected = Model(readings, {.by_content = true});
  EXPECT_EQ(Rows("out.csv"), expected.written);
  EXPECT_EQ(Field(json, "written"), std::ssize(expected.written));
  const Words runs = Split(json.substr(json.find("\"compare\"")), '{');
  ASSERT_EQ(runs.size(), 5U);
  for (int i = 1; i <= 4; ++i) {
    EXPECT_EQ(Field(runs[i], "written"), i % 2 == 1 ? 3000 : std::ssize(expected.written));
    EXPECT_TRUE(Holds(runs[i], i <= 2 ? "\"write_through\":true" : "\"write_through\":false"));
    EXPECT_GT(Field(runs[i], "snapshot_bytes"), 0);
  }
  EXPECT_GT(Field(runs[1], "bytes_to_rocksdb"), 5 * Field(runs[3], "bytes_to_rocksdb"));
}

TEST_F(ReplayTest, FlagsThatMakeNoSenseAreUsageErrors) {
  for (const auto& [flags, phrase] : std::map<std::string, std::string>{
           {"--filter both", "needs --time"},
           {"--filter all", "none, content, time or both"},
           {"--parallelism 0", "from 1 to"},
           {"--parallelism 9 --max-parallelism 8", "above --max-parallelism"},
           {"--memory 512", "give a unit"},
           {"--snapshot-every 1x", "whole number"},
           {"--retain 2", "needs --snapshots"},
           {"--time t --window sliding:1d", "sliding:1d/6h"},
           {"--time t --window tumbling:0", "at least 1ms"},
           {"--time t --window session:1h --salt 2", "cannot be split"},
           {"--time t --window tumbling:1h --filter content", "no --filter"},
           {"--salt 2", "order of events"},
           {"--time t --window sliding:1d/1ms", "more than 10000000 windows"},
           {"--write-through --snapshots s", "takes no --snapshots"},
           {"--write-through --index k", "takes no --index"},
           {"--write-through --time t --window tumbling:1h --salt 2", "takes no --salt"},
           {"--encoding klingon", "iconv -l"},
           {"--colour", "--colour"}}) {
    ExpectRefusal("replay in.csv --key k " + flags, 2, phrase);
  }
  ExpectRefusal("replay in.csv", 2, "--key");
  ExpectRefusal("reply", 2, "no command 'reply'");
  EXPECT_TRUE(Holds(Weir("replay --help"), "\n  weir replay prices.csv --key"));
}

TEST_F(ReplayTest, BadInputIsNamedWithLineAndCause) {
  Write("in.csv", "k,t\na,03/04/2024\nb,soon\n");
  Write("long.csv", "k,t\n" + std::string(16 << 20, 'x') + ",1\n");
  ExpectRefusal("replay none.csv --key k", 1, "'none.csv'");
  ExpectRefusal("replay in.csv --key sku", 1, "no column 'sku'");
  ExpectRefusal("replay in.csv --key k --index sku", 1, "--index: there is no column 'sku'");
  ExpectRefusal("replay in.csv --key k --time t", 1, "--date-order");
  ExpectRefusal("replay in.csv --key k --time t --date-order dmy", 1, "line 3: column 't'");
  ExpectRefusal("replay long.csv --key k", 1, "line 2: the row is longer");
}

TEST_F(ReplayTest, AKeyMayFillItsRow) {
  const std::string key((16 << 20) - 2, 'x');
  Write("in.csv", "k,v\n" + key + ",1\n" + key + ",1\n" + key + ",2\n");
  Weir("replay in.csv --key k --snapshots s --stop-after 1");
  Weir("replay in.csv --key k --restore s --output out.csv");
  EXPECT_TRUE(Rows("out.csv") == Words{key + ",2"});
}

TEST_F(ReplayTest, TheColumnsOfJoinedFilesGoByName) {
  options.input = "sku,price,qty\na,10,1\nsku,qty,price\na,1,10\nb,2,20\n";
  EXPECT_EQ(Weir("replay - --key sku --output -"), "sku,price,qty\na,10,1\nb,20,2\n");
  const std::string report = Replay("- --key sku");
  EXPECT_EQ(Field(report, "events"), 3);
  EXPECT_EQ(Field(report, "skipped_lines"), 1);
}

TEST_F(ReplayTest, AShortFirstOfJoinedFilesIsNoTitle) {
  const std::string first = "Prices\nsku,price,qty\na,10,1\n";
  Write("wider.csv", first + "sku,price,qty,tax\nb,1,2,3\nc,1,2,3\nd,1,2,3\n");
  Write("narrower.csv", first + "sku,price\nb,1\nc,1\nd,1\n");
  for (const std::string file : {"wider.csv", "narrower.csv"}) {
    EXPECT_EQ(Field(Replay(file + " --key sku --output out.csv"), "keys"), 4) << file;
    EXPECT_TRUE(Holds(Read("out.csv"), "\na,10,1")) << file;
  }
  Write("semicolons.csv", first + "sku;price;qty\nb;1;2\nc;1;2\nd;1;2\n");
  ExpectRefusal("replay semicolons.csv --key sku", 1, "line 4");
}

TEST_F(ReplayTest, ATitleThatNamesTheKeyIsNoHeader) {
  Write("in.csv", "Region,EMEA\nDate,today\nregion,price,qty\na,1,2\nb,1,2\nc,1,2\n");
  EXPECT_EQ(Field(Replay("in.csv --key region"), "keys"), 3);
}

TEST_F(ReplayTest, AColumnThatALaterHeaderBringsIsKeptAcrossAResume) {
  std::string text = "k,v\n";
  for (int i = 0; i < 200; ++i) text += "a,1\n";
  Write("in.csv", text + "note,v,k\n,1,a\nnew,2,b\nnew,2,b\nk,v\nb,2\n");
  Replay("in.csv --key k --snapshots s --stop-after 202 --output 1.csv");
  Replay("in.csv --key k --restore s --output 2.csv");
  EXPECT_EQ(Read("1.csv"), "k,v\na,1\n\nk,v,note\nb,2,new\n");
  EXPECT_EQ(Read("2.csv"), "k,v,note\nb,2,\n");
}

TEST_F(ReplayTest, BytesMeanWhatTheEncodingSays) {
  Write("russian.csv", "k,v\n\xEC\xE8\xF0,1\n");
  Write("mixed.csv", "k,v\n\xC3\xA9,1\n\xE9,2\n");
  ExpectRefusal("replay russian.csv --key k", 1, "line 2: byte 0xEC");
  ExpectRefusal("replay mixed.csv --key k", 1, "line 3: byte 0xE9");
  ExpectRefusal("replay mixed.csv --key k", 1, "--encoding");
  EXPECT_EQ(Weir("replay russian.csv --key k --encoding windows-1251 --output -"), "k,v\nмир,1\n");
  EXPECT_EQ(Field(Replay("mixed.csv --key k --encoding latin1"), "keys"), 2);

  Replay("russian.csv --key k --encoding windows-1251 --snapshots s");
  ExpectRefusal("replay russian.csv --key k --encoding latin1 --restore s", 1, "--encoding");
}

TEST_F(ReplayTest, AnImportReadsADumpThatWasSavedAsUtf16) {
  Write("in.csv", "k,v\na,1\n");
  Replay("in.csv --key k --snapshots s");
  options.input = "\xFF\xFE";
  for (const char letter : Weir("dump s")) options.input += {letter, '\0'};
  Weir("import - --like s --to copy");
  EXPECT_EQ(Weir("dump copy"), Weir("dump s"));
}

TEST_F(ReplayTest, TheOutputNeverReplacesTheInput) {
  Write("in.csv", "k,v\na,1\n");
  std::filesystem::create_symlink("in.csv", dir / "soft.csv");
  std::filesystem::create_hard_link(dir / "in.csv", dir / "hard.csv");
  for (const std::string name : {"in.csv", "./in.csv", "soft.csv", "hard.csv"}) {
    ExpectRefusal("replay in.csv --key k --output " + name, 1, "would overwrite the input");
  }
  EXPECT_EQ(Read("in.csv"), "k,v\na,1\n");
}

TEST_F(ReplayTest, AFullDiskIsAFailure) {
  Write("in.csv", "k,v\na,1\n");
  ExpectRefusal("replay in.csv --key k --output /dev/full", 1, "No space left");
  options.output_path = "/dev/full";
  ExpectRefusal("replay in.csv --key k", 1, "cannot write to standard output");
}

TEST_F(ReplayTest, AThreadThatCannotStartIsAFailure) {
  // A thread's stack is as large as this limit, and so larger than the tool's memory.
  rlimit before = {};
  getrlimit(RLIMIT_STACK, &before);
  const rlimit huge = {rlim_t{1} << 30, before.rlim_max};
  if (kSanitized || setrlimit(RLIMIT_STACK, &huge) != 0) GTEST_SKIP() << "no such limits here";
  options.input = "k,v\na,1\n";
  options.max_memory = huge.rlim_cur / 2;
  ExpectRefusal("replay - --key k", 1, "cannot start a thread");
  for (int threads = 1; threads <= 3; ++threads) {  // RocksDB needs three beside the instance's.
    *options.max_memory += huge.rlim_cur;
    ExpectRefusal("replay - --key k --write-through", 1, "cannot start a thread");
  }
  setrlimit(RLIMIT_STACK, &before);
}

TEST_F(ReplayTest, TheWorkingDirectoryKeepsOnlyWhatWasThere) {
  Write("in.csv", "k,v\na,1\n");
  std::filesystem::create_directories(dir / "work/weir-run-mine00");
  std::filesystem::create_directories(dir / "work/weir-run-killed");
  Write("work/weir-run-killed/.weir-scratch", "");
  Replay("in.csv --key k --work-dir work --compare");
  Words left;
  for (const auto& entry : std::filesystem::directory_iterator(dir / "work")) {
    left.push_back(entry.path().filename());
  }
  EXPECT_EQ(left, Words{"weir-run-mine00"});
}

TEST_F(ReplayTest, ThePriceListGivesItsCountsAndHalvesTheDiskBytes) {
  SKIP_WITHOUT_SHARED(kPrices);
  Link(kPrices, "prices.gz");
  const auto run = [&](const std::string& flags) {
    const ToolResult result =
        Try("replay prices.gz --key machine_type,region --time timestamp "
            "--snapshot-every 4000 --json " +
            flags);
    EXPECT_TRUE(result.ok()) << result;
    EXPECT_NEAR(static_cast<double>(Field(result.out, "disk_bytes_written")) /
                    static_cast<double>(result.bytes_written),
                1, 0.1)
        << flags;
    return result.out;
  };
  for (const std::string parallelism : {"1", "2", "7"}) {
    const std::string report = run("--parallelism " + parallelism);
    EXPECT_EQ(Field(report, "events"), 220'330);
    EXPECT_EQ(Field(report, "keys"), 4'272);
    EXPECT_EQ(Field(report, "written"), 47'431);
    EXPECT_EQ(Field(report, "skipped_unchanged"), 172'899);
    EXPECT_LT(2 * Field(report, "disk_bytes_written"),
              Field(run("--filter none --parallelism " + parallelism), "disk_bytes_written"));
  }
}

TEST_F(ReplayTest, TheDemoComparesRescalesAndChecks) {
  const std::string report = Weir("demo");
  for (const char* phrase : {"RocksDB came to the same results", "skipped as stale",
                             "chained joins", "Checked: all 10,000 records equal"}) {
    EXPECT_TRUE(Holds(report, phrase));
  }
}

TEST(EnrichmentExample, EmitsOnlyChanges) {
  std::FILE* const example = popen("'" WEIR_ENRICHMENT_PATH "'", "r");  // NOLINT: a fixed command.
  ASSERT_NE(example, nullptr);
  std::string text(4096, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), example));
  EXPECT_EQ(pclose(example), 0);
  EXPECT_TRUE(Holds(text, "offer for boots: unchanged\n"));
  EXPECT_TRUE(
      text.ends_with("boost for boots: stale\n"
                     "offer for boots: emit price=79.5 stock=11 state=active score=0.9\n"));
}

}  // namespace
}  // namespace weir::test
