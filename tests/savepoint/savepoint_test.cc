#include "tools/inspect/flink/savepoint.h"

#include <simdjson.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>
#include <sstream>

#include "flink_bytes.h"
#include "support/assertions.h"
#include "support/dump_text.h"
#include "support/files.h"

namespace weir::test {
namespace {

using flink::Savepoint;
using flink::Selection;
using Entries = std::vector<DumpEntry>;
namespace fs = std::filesystem;

std::string Fixture(const std::string& name) { return WEIR_FLINK_FIXTURES "/" + name; }

// A directory, and what was read from it.
struct Reader {
  explicit Reader(const std::string& uri)
      : store(Must(OpenObjectStore(flink::DirectoryUri(uri)))) {}

  Result<Savepoint> Open() {
    return Savepoint::Open(
        {store.get(), [this](std::string_view, std::uint64_t bytes) { reads.push_back(bytes); }});
  }

  // Keeps the entries that came before a failure.
  Status Scan(const Selection& selection = {}) {
    entries.clear();
    WEIR_ASSIGN_OR_RETURN(const Savepoint savepoint, Open());
    return savepoint.Scan(selection, [&](const flink::Entry& entry) {
      ToDumpEntry(entry, entries.emplace_back());
      return Status();
    });
  }

  std::unique_ptr<ObjectStore> store;
  std::vector<std::uint64_t> reads;
  Entries entries;
};

Entries EntriesOf(const std::string& uri, const Selection& selection = {}) {
  Reader reader(uri);
  Must(reader.Scan(selection));
  return reader.entries;
}

std::string Dump(const Entries& entries) {
  std::string text;
  for (const DumpEntry& entry : entries) AppendDumpLine(entry, text);
  return text;
}

// The members of a JSON object, each in one spelling.
using Line = std::map<std::string, std::string>;

std::multiset<Line> ParseLines(const std::string& text) {
  std::multiset<Line> lines;
  simdjson::dom::parser parser;
  std::istringstream stream(text);
  for (std::string json; std::getline(stream, json);) {
    const simdjson::dom::object object = parser.parse(json);
    Line line;
    for (const auto [name, value] : object) line[std::string(name)] = simdjson::minify(value);
    // Flink writes this list from a hash map.
    if (line["state"] == R"("merging-window-set")" && object["value"].is_array()) {
      std::multiset<std::string> pairs;
      for (const auto pair : simdjson::dom::array(object["value"])) {
        pairs.insert(simdjson::minify(pair));
      }
      line["value"] = testing::PrintToString(pairs);
      line.erase("unordered");
    }
    lines.insert(line);
  }
  return lines;
}

class Reference : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED("flink/savepoints"); }
  static std::string Path(const std::string& name) {
    return SharedPath("flink/savepoints/" + GetParam() + "/" + name);
  }
};
INSTANTIATE_TEST_SUITE_P(Savepoint, Reference,
                         testing::Values("1-long-keys", "2-string-keys-windows",
                                         "3-compressed-ttl-files"));

TEST_P(Reference, DumpsWhatTheJobWrote) {
  const std::multiset<Line> expected =
      ParseLines(WithWideIntegersQuoted(ReadFile(Path("expected.jsonl"))));
  ASSERT_GT(expected.size(), 100U);
  EXPECT_EQ(ParseLines(Dump(EntriesOf(Path("savepoint")))), expected);
}

TEST_P(Reference, CountsWhatFlinksOwnReaderFinds) {
  using Place = std::array<std::string, 3>;
  std::map<Place, flink::Usage> expected;
  const std::size_t group_bytes = GetParam().starts_with('2') ? 2 : 1;
  for (Line line : ParseLines(ReadFile(Path("raw-entries.jsonl")))) {
    const auto size_of = [&](const char* hex) { return line[hex].size() / 2 - 1; };
    flink::Usage& usage = expected[{line["operator"], line["state"], line["key_group"]}];
    ++usage.entries;
    usage.bytes += size_of("key") - group_bytes;
    usage.bytes += line.contains("value") ? size_of("value") : std::stoul(line["value_length"]);
  }

  Reader reader(Path("savepoint"));
  const Savepoint savepoint = Must(reader.Open());
  std::map<Place, flink::Usage> found;
  std::size_t by_state = 0;
  std::size_t by_subtask = 0;
  for (const flink::OperatorSummary& op : Must(savepoint.Describe())) {
    EXPECT_OK(op.hidden);
    for (const auto& subtask : op.subtasks) by_subtask += subtask.total.entries;
    for (const flink::StateSummary& state : op.states) {
      by_state += state.total.entries;
      for (const auto& [group, usage] : state.by_group) {
        found[{'"' + op.metadata->name() + '"', '"' + state.name + '"', std::to_string(group)}] =
            usage;
      }
    }
  }
  EXPECT_EQ(found, expected);
  EXPECT_EQ(by_state, ParseLines(ReadFile(Path("expected.jsonl"))).size());
  EXPECT_EQ(by_subtask, by_state);
}

TEST_P(Reference, ASelectionIsAFilteredScan) {
  const Entries all = EntriesOf(Path("savepoint"));
  for (std::size_t i = 0; i < all.size(); i += 13) {
    const Selection selection = {
        all[i].operator_name, all[i].state, {all[i].key_group, all[i].key_group + 20}};
    Entries expected = all;
    std::erase_if(expected, [&](const DumpEntry& entry) {
      return entry.operator_name != selection.operator_name || entry.state != selection.state ||
             (IsKeyed(entry.kind) && !selection.groups.Contains(entry.key_group));
    });
    ASSERT_EQ(Dump(EntriesOf(Path("savepoint"), selection)), Dump(expected));
  }
}

// Each state's entries as "user_key=value", joined by spaces.
std::map<std::string, std::string> ValuesByState(const Entries& entries) {
  std::map<std::string, std::string> values;
  for (const DumpEntry& entry : entries) {
    std::string& text = values[entry.state];
    if (!text.empty()) text += ' ';
    const bool is_map = entry.kind == EntryKind::kMap || entry.kind == EntryKind::kBroadcast;
    if (is_map) text += entry.user_key + '=';
    text += entry.kind == EntryKind::kTimer ? std::to_string(entry.timestamp) : entry.value;
  }
  return values;
}

TEST(Savepoint, DecodesBuiltInTypes) {
  const std::map<std::string, std::string> expected = {
      {"boolean", "true"},
      {"byte", "-128"},
      {"short", "-2"},
      {"char", "\"\u00e9\""},
      {"int", "-2147483648"},
      {"long", R"("9223372036854775807")"},
      {"float", "0.1"},
      {"double", R"("-Infinity")"},
      {"string " + Byte(0) + "\U0001f600", "\"\\u0000\U0001f600\""},
      {"lone surrogate", R"({"hex":"eda0bd"})"},
      {"bytes", R"({"hex":"00ff"})"},
      {"booleans", "[true,false]"},
      {"shorts", "[-1]"},
      {"chars", R"(["a","b"])"},
      {"ints", "[]"},
      {"longs", "[1,-1]"},
      {"floats", "[-0.0]"},
      {"doubles", "[1e+300]"},
      {"strings", R"(["",null])"},
      {"int value", "7"},
      {"string value", R"("ab")"},
      {"big integers", R"(["0","10",null,"-256","1180591620717411303424"])"},
      {"big decimals", R"(["1","-0.050","12.5","1.2E+9","1E-7"])"},
      {"date", R"("1969-12-31T23:59:59.999Z")"},
      {"sql date", R"("1970-01-02T00:00:00Z")"},
      {"sql timestamp", R"("1969-12-31T23:59:58.000000007Z")"},
      {"instant", R"("2013-01-31T13:05:09.000120Z")"},
      {"local date", R"("2013-01-31")"},
      {"local time", R"("13:05:00")"},
      {"local date time", R"("2013-01-31T00:00:01.500")"},
      {"null times", "[null,null]"},
      {"enum", R"("GREEN")"},
      {"list", "[1,2]"},
      {"set", "[3]"},
      {"map", "[[1,null]]"},
      {"row", R"({"kind":"+U","fields":[null,"a"]})"},
      {"either", R"({"right":"r"})"},
      {"padded", "[null,5]"},
      {"pojo", R"({"colour":"RED","name":null,"price":2.5})"},
      {"map state", R"("absent"=null)"},
      {"list state", "[44,44]"},
      {"_timer_state/event_user-timers", "-5"}};
  auto found = ValuesByState(EntriesOf(Fixture("types"), {"built-in"}));
  EXPECT_EQ(found.size(), expected.size());
  for (const auto& [state, value] : expected) EXPECT_EQ(found[state], value) << state;
}

TEST(Savepoint, ShowsWhatOnlyJavaCanReadAsHex) {
  // To Kryo, 03 is the class String and 01 a new object; the top bit marks the last character.
  const Entries entries = EntriesOf(Fixture("types"), {"opaque"});
  auto found = ValuesByState(entries);
  EXPECT_EQ(found["kryo"], R"({"hex":"030161e2"})");
  EXPECT_EQ(found["kryo last"], R"([1,{"hex":"030161e2"}])");
  EXPECT_EQ(found["kryo first"], R"({"hex":"030161e201"})");
  EXPECT_EQ(found["kryo list"], R"({"hex":"030161e22c030163e4"})");
  EXPECT_EQ(found["split"], R"({"hex":"030161e2"} {"hex":"030163e4"})");
  EXPECT_EQ(found["broadcast"], R"(null={"hex":"0000000101030161e2"})");
  EXPECT_TRUE(found["subclass"].starts_with(R"({"hex":"04)")) << found["subclass"];
  EXPECT_EQ(entries[0].key, R"({"hex":"03016beb"})");
  EXPECT_EQ(entries[0].name_space, "null");
}

TEST(Savepoint, DecodesTheRowsOfASqlJob) {
  const Entries entries = EntriesOf(Fixture("sql"));
  ASSERT_EQ(entries.size(), 2U);
  for (const DumpEntry& entry : entries) {
    EXPECT_EQ(entry.operator_name.size(), 32U);  // It has no uid.
    EXPECT_EQ(entry.key, R"(["k"])");
  }
  EXPECT_EQ(ValuesByState(entries)["distinctAcc_0"], R"("K"=1)");
  EXPECT_EQ(ValuesByState(entries)["accState"], R"([1,"1.00",[null]])");
}

void ExpectValues(const std::string& op, const std::map<std::string, std::string>& expected) {
  auto found = ValuesByState(EntriesOf(Fixture("serializers"), {op}));
  for (const auto& [state, value] : expected) EXPECT_EQ(found[state], value) << state;
}

TEST(Savepoint, DecodesEveryTypeOfSql) {
  ExpectValues(
      "sql",
      {{"numbers", R"([true,-1,-2,-3,"-9223372036854775808",0.1,-0.0,"0.000000001",)"
                   R"("-123456789012345678901234567890.10",null])"},
       {"texts", R"({"kind":"-D","fields":["","1234567","12345678",{"hex":"00"},)"
                 R"({"hex":"0000000000000000"}]})"},
       {"times", R"(["1969-12-31","23:59:59.123","1969-12-31T23:59:59.123",)"
                 R"("1969-12-31T23:59:59.123000007","1970-01-01T00:00:01.000002Z",14,2000])"},
       {"nested", R"([[{"on":true},null],[["a",[1,null,3]]],[[7,2]],)"
                  R"({"kind":"+I","fields":{"kind":"-U","fields":1}}])"},
       {"raw", R"([5,[6],{"hex":"030161e2"},7])"},
       {"array", "[1,2,3]"},
       {"map", R"([["1970-01-01",null]])"},
       {"decimal", R"("-0.50")"},
       {"long decimal", R"("128")"},
       {"timestamp", R"("1969-12-31T23:59:59.123000001")"},
       {"variant", R"({"variant":true,"stored":{"hex":"0000000301000004"}})"},
       {"external", R"({"at":"1970-01-01T00:00:00Z","n":1})"},
       {"padded", R"({"kind":"+I","fields":["v",null],"padded_nulls":true})"},
       {"linked list", "[1,null,3]"}});
  const Entries entries = EntriesOf(Fixture("serializers"), {"sql"});
  EXPECT_EQ(entries.at(0).key, R"(["k",null])");
  auto found = ValuesByState(entries);
  EXPECT_TRUE(found["untyped"].starts_with(R"({"hex":)"));
  for (const char* shown : {R"({"a":["x",null,-300,"1969-12-31T23:59:59.123"],"b":"1.50"})",
                            "[[1,1],[3,3],[70000,70004],[4294967295,4294967295]]"}) {
    EXPECT_NE(found["variant and bitmap"].find(shown), std::string::npos) << shown;
  }
}

TEST(Savepoint, DecodesAvroByItsStoredSchema) {
  const std::string order =
      "{\"id\":-7,\"note\":\"a\\u0000\u00e9\","
      R"("either":[null,{"int":1},{"string":"1"}],"sizes":[["s",0.5]],"state":"PAID",)"
      R"("code":{"hex":"0102"},"price":"-2.56","day":"1970-01-02",)"
      R"("at":"1969-12-31T23:59:59.999999Z",)"
      R"("part":{"ok":true,"weight":2.5,"next":{"ok":false,"weight":-1.0,"next":null}}})";
  ExpectValues("others", {{"avro", '[' + order + ',' + order + ']'},
                          {"reflected avro",
                           R"({"colour":"GREEN","name":"r","other":"RED","sizes":[1,2]})"}});
}

TEST(Savepoint, DecodesSubclassesScalaAndTheBuffersOfOperators) {
  ExpectValues(
      "others",
      {{"subclasses", R"([{"id":0},{"@class":"MakeSerializers$Circle","id":0,"radius":1.5},)"
                      R"({"@class":"MakeSerializers$Square","id":0,"side":"s"}])"},
       {"case class", R"(["a",[null],{"left":1}])"},
       {"scala list", "[1,2]"},
       {"elements", R"([{"timestamp":2,"value":1},{"value":3},{"watermark":4}])"}});
  ExpectValues("interval join", {{"LEFT_BUFFER", R"(1000=[{"joined":false,"element":"k"}])"}});
  ExpectValues("evicting window", {{"window-contents", R"([{"timestamp":1000,"value":"k"}])"}});
}

TEST(Savepoint, DecodesTheStateOfAPattern) {
  const std::string dump = Dump(EntriesOf(Fixture("serializers"), {"cep"}));
  EXPECT_NE(dump.find(R"("value":{"references":1,"element":"k"})"), std::string::npos) << dump;
  EXPECT_NE(dump.find(R"({"state":"second",)"), std::string::npos);
  EXPECT_EQ(dump.find("hex"), std::string::npos);
}

TEST(Savepoint, AnUnknownSerializerIsNamedAndHidesOnlyItsOwnStream) {
  Reader reader(Fixture("types"));
  const Status status = reader.Scan();
  EXPECT_ERROR(status, kIncompatible, "operator 'unknown'", "state 'custom'",
               "'MakeFixtures$CustomSnapshot'");
  EXPECT_EQ(reader.entries.size(), EntriesOf(Fixture("types"), {"built-in"}).size() +
                                       EntriesOf(Fixture("types"), {"opaque"}).size());
  const Savepoint savepoint = Must(reader.Open());
  for (const flink::OperatorSummary& op : Must(savepoint.Describe())) {
    EXPECT_EQ(op.hidden.message(), op.metadata->uid == "unknown" ? status.message() : "");
  }
}

TEST(Savepoint, DescribesKindsAndTypes) {
  Reader reader(Fixture("types/_metadata"));
  const Savepoint savepoint = Must(reader.Open());
  std::map<std::string, std::string> found;
  for (const flink::OperatorSummary& op : Must(savepoint.Describe())) {
    if (op.metadata->uid == "built-in") {
      EXPECT_EQ(op.subtasks.at(0).groups, (KeyGroupRange{0, 4}));
    }
    for (const flink::StateSummary& state : op.states) {
      found[state.name] = std::string(NameOf(state.kind)) + '|' + state.key_type + '|' +
                          state.namespace_type + '|' + state.user_key_type + '|' +
                          state.value_type + '|' + std::to_string(state.total.entries);
    }
  }
  EXPECT_EQ(found["map"], "value|String|VoidNamespace||Map<Int,Long>|1");
  EXPECT_EQ(found["map state"], "map|String|VoidNamespace|String|String|1");
  EXPECT_EQ(found["list state"], "list|String|VoidNamespace||Byte|1");
  EXPECT_EQ(found["_timer_state/event_user-timers"], "timer|String|VoidNamespace|||1");
  EXPECT_EQ(found["split"], "split||||Kryo<java.lang.String>|2");
  EXPECT_EQ(found["empty"], "union||||Int|0");
}

TEST(Savepoint, AVisitorsFailureEndsTheScanUnchanged) {
  Reader reader(Fixture("types"));
  int visits = 0;
  const Status status = Must(reader.Open()).Scan({}, [&](const flink::Entry&) {
    return ++visits < 3 ? Status() : Status(StatusCode::kIncompatible, "enough");
  });
  EXPECT_EQ(status.message(), "enough");
  EXPECT_EQ(visits, 3);
}

TEST(Savepoint, RefusesOtherKindsByName) {
  for (const auto& [fixture, kind] : {std::pair("native", "is a native savepoint"),
                                      std::pair("incremental", "is an incremental checkpoint"),
                                      std::pair("full", "is a full checkpoint")}) {
    Reader reader(Fixture(fixture));
    EXPECT_TRUE(Must(flink::IsSavepoint(*reader.store)));
    EXPECT_ERROR(reader.Open(), kIncompatible, kind, "--type canonical");
  }
}

TEST(Metadata, ListsTheFilesOfAnUnalignedIncrementalCheckpoint) {
  const auto store = Must(OpenObjectStore(Fixture("incremental")));
  const flink::Metadata metadata = Must(flink::ReadMetadata({store.get()}));
  EXPECT_EQ(metadata.purpose, flink::Metadata::Purpose::kCheckpoint);
  const auto op = std::ranges::find(metadata.operators, "slow", &flink::OperatorMetadata::uid);
  ASSERT_NE(op, metadata.operators.end());
  EXPECT_GT(op->subtasks.at(0).in_flight_bytes, 0U);
  const auto& handle = std::get<flink::IncrementalHandle>(op->subtasks[0].keyed);
  EXPECT_EQ(handle.checkpoint_id, 2);
  EXPECT_EQ(handle.groups, (KeyGroupRange{0, 4}));
  EXPECT_TRUE(handle.shared_files.at(0).local_name.ends_with(".sst"));
  EXPECT_TRUE(handle.shared_files[0].stream.absolute);
  EXPECT_EQ(std::ranges::count(handle.private_files, "CURRENT",
                               &flink::IncrementalHandle::File::local_name),
            1);
}

class HandMade : public testing::Test {
 protected:
  void WriteMetadata(const std::string& bytes) { WriteFile(dir / "_metadata", bytes); }

  void Write(const std::string& value_snapshot, const std::vector<std::string>& groups) {
    std::string stream = KeyedHeader(value_snapshot);
    offsets.clear();
    for (const std::string& group : groups) {
      offsets.push_back(group.empty() ? 0 : stream.size());
      stream += group;
    }
    WriteFile(dir / "data", stream);
    data = RelativeFile("data", stream.size());
    WriteMetadata(MetadataWith(CanonicalHandle(offsets, data)));
  }

  TempDir dir;
  Reader reader{dir.path()};
  std::vector<std::uint64_t> offsets;
  std::string data;
};

TEST_F(HandMade, TellsASavepointFromOtherThings) {
  EXPECT_FALSE(Must(flink::IsSavepoint(*reader.store)));
  EXPECT_FALSE(Must(flink::IsSavepoint(*Reader(dir / "absent").store)));
  EXPECT_ERROR(reader.Open(), kNotFound, "has no _metadata");
  WriteMetadata("PAR1, as Parquet has it");
  EXPECT_FALSE(Must(flink::IsSavepoint(*reader.store)));
  EXPECT_ERROR(reader.Open(), kCorruption, "not Flink's");
  WriteMetadata(Int(0x4960672D) + Int(7));
  EXPECT_ERROR(reader.Open(), kIncompatible, "format 7");
  WriteMetadata(MetadataWith(Byte(14) + Int(0) + Int(64) + Long(0) + Int(0) + Int(1)));
  EXPECT_ERROR(reader.Open(), kIncompatible, "changelog checkpoint");
  EXPECT_EQ(flink::DirectoryUri("s3://bucket/my_metadata"), "s3://bucket/my_metadata");
}

TEST_F(HandMade, ParsesTheOlderIncrementalHandle) {
  WriteMetadata(MetadataWith(Byte(5) + Long(9) + Utf("backend") + Int(64) + Int(64) + Byte(1) +
                             Utf("unused") + Blob("meta") + Int(1) + Utf("1.sst") +
                             RelativeFile("a", 7) + Int(0)));
  const flink::Directory directory = {reader.store.get()};
  const auto subtasks = Must(flink::ReadMetadata(directory)).operators.at(0).subtasks;
  EXPECT_TRUE(subtasks.at(1).finished);
  const auto& handle = std::get<flink::IncrementalHandle>(subtasks[0].keyed);
  EXPECT_EQ(handle.groups, (KeyGroupRange{64, 128}));
  EXPECT_EQ(handle.shared_files.at(0).stream.path, "a");
  std::string meta;
  flink::Input(directory, handle.meta).ReadToEnd(meta);
  EXPECT_EQ(meta, "meta");
  EXPECT_ERROR(reader.Open(), kIncompatible, "incremental checkpoint");
}

TEST_F(HandMade, CountsRawState) {
  WriteMetadata(MetadataWith(Byte(0), Byte(3) + Int(0) + Int(0) + RelativeFile("raw", 77)));
  const Savepoint savepoint = Must(reader.Open());
  EXPECT_EQ(Must(savepoint.Describe()).at(0).unnamed_bytes, 77U);
}

TEST_F(HandMade, CannotNameAPathOutsideItsDirectory) {
  TempDir other;
  WriteFile(other / "data", KeyedHeader(Simple("Int")));
  const std::string sibling = "../" + fs::path(other.path()).filename().string() + "/data";
  for (const std::string& path : {sibling, "a/../" + sibling, other / "data", std::string()}) {
    WriteMetadata(MetadataWith(CanonicalHandle({}, RelativeFile(path, 9))));
    EXPECT_ERROR(reader.Open(), kCorruption, "not a path inside the directory");
  }
  WriteMetadata(MetadataWith(CanonicalHandle({}, Byte(2) + Long(9) + Utf(other / "data"))));
  EXPECT_ERROR(reader.Open(), kIncompatible, "outside the directory", other / "data");
}

TEST_F(HandMade, ReadsInBoundedPiecesAndOnlyTheGroupsAskedFor) {
  std::vector<std::string> groups(20);
  for (int i = 0; i < 20; i += 2) groups[i] = Group(i, 200, Blob(std::string(10'007, 'x')));
  Write(Simple("BytePrimitiveArray", "array."), groups);
  const Savepoint savepoint = Must(reader.Open());
  EXPECT_EQ(Must(savepoint.Describe()).at(0).states.at(0).total.entries, 2000U);
  EXPECT_LE(std::ranges::max(reader.reads), 4U << 20);
  EXPECT_LT(reader.reads.size(), 20U);

  reader.reads.clear();
  ASSERT_OK(reader.Scan({.groups = {8, 10}}));
  EXPECT_EQ(reader.entries.size(), 200U);
  EXPECT_LT(std::accumulate(reader.reads.begin(), reader.reads.end(), std::uint64_t{0}),
            savepoint.stored_bytes() / 4);
}

TEST_F(HandMade, AnUnknownCompositeOfKnownPartsHidesNothing) {
  Write(Composite("my.PairSnapshot", 2) + Simple("Int") + Simple("Int"), {Group(0, 1, "ab")});
  ASSERT_OK(reader.Scan());
  EXPECT_EQ(reader.entries.at(0).value, R"({"hex":"6162"})");
}

TEST_F(HandMade, LostOrMisplacedDataIsAnError) {
  Write(Simple("Int"), {Group(0, 2, Int(1)), Group(1, 2, Int(1)), Group(2, 2, Int(1))});
  ASSERT_OK(reader.Scan());
  for (std::size_t group = 0; group < offsets.size(); ++group) {
    std::vector<std::uint64_t> fewer = offsets;
    fewer[group] = 0;
    WriteMetadata(MetadataWith(CanonicalHandle(fewer, data)));
    EXPECT_ERROR(reader.Scan(), kCorruption, "'data' is damaged", "key group");
  }
  Write(Simple("Int"), {Group(1, 1, Int(1))});
  EXPECT_ERROR(reader.Scan(), kCorruption, "wrong key group");
  Write(Simple("Int"), {Group(0, 1, Long(1))});
  EXPECT_ERROR(reader.Scan(), kCorruption, "state 'v' has a value that is not a valid Int");
  fs::resize_file(dir / "data", fs::file_size(dir / "data") - 1);
  EXPECT_ERROR(reader.Scan(), kCorruption, "'data'", "shorter");
  fs::remove(dir / "data");
  EXPECT_ERROR(reader.Scan(), kNotFound, "data");
}

TEST_F(HandMade, HugeCountsAndDeepTypesCostNothing) {
  const std::string list =
      Composite("org.apache.flink.api.common.typeutils.base.ListSerializerSnapshot", 1);
  Write(list + Simple("Int"), {Group(0, 1, Int(INT32_MAX))});
  EXPECT_ERROR(reader.Scan(), kCorruption, "List<Int>");
  Write(list + Simple("NullValue"), {Group(0, 1, Int(INT32_MAX))});
  ASSERT_OK(reader.Scan());
  EXPECT_EQ(reader.entries.at(0).value, R"({"hex":"7fffffff"})");
  Write(Simple("Int"), {Short(0) + Int(INT32_MAX)});
  EXPECT_ERROR(reader.Scan(), kCorruption, "ends early");
  std::string deep;
  for (int i = 0; i < 10'000; ++i) deep += list;
  Write(deep + Simple("Int"), {""});
  EXPECT_ERROR(reader.Scan(), kCorruption, "too deep");
}

TEST_F(HandMade, CompressedDataIsChecked) {
  const std::string bytes = ReadFile(Fixture("sql/_metadata"));
  const std::size_t begin = bytes.find("sNaPpY") - 4;
  WriteMetadata(bytes);
  const std::string intact = Dump(EntriesOf(dir.path()));
  for (std::size_t at = begin; at < begin + 80; ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 0x10;
    WriteMetadata(damaged);
    const Status status = reader.Scan();
    // A copy within a run of equal bytes may start elsewhere and give the same.
    if (status.ok() && Dump(reader.entries) == intact) continue;
    EXPECT_ERROR(status, kCorruption, "'_metadata' is damaged near byte") << at;
  }
}

// Flink stores no checksum outside Snappy, so some damage goes unseen. It must still give JSON.
TEST_F(HandMade, RandomDamageGivesAnErrorOrValidLines) {
  std::mt19937_64 random(1);
  for (const char* fixture : {"types", "sql", "incremental", "full"}) {
    const std::string bytes = ReadFile(Fixture(fixture) + "/_metadata");
    for (int round = 0; round < 400; ++round) {
      SCOPED_TRACE(fixture + std::to_string(round));
      std::string damaged = bytes;
      damaged[random() % bytes.size()] = static_cast<char>(round % 2 == 0 ? random() : 0x7F);
      if (round % 8 == 0) damaged.resize(random() % bytes.size());
      WriteMetadata(damaged);
      const Status status = reader.Scan();
      ASSERT_TRUE(status.ok() || status.code() == StatusCode::kCorruption ||
                  status.code() == StatusCode::kIncompatible)
          << status.ToString();
      ASSERT_EQ(ParseLines(Dump(reader.entries)).size(), reader.entries.size());
    }
  }
}

}  // namespace
}  // namespace weir::test
