// Paths into JSON, several files, files with no header, dumps of Kafka and change events.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "input/compress.h"
#include "support/assertions.h"
#include "tools/input/row_reader.h"

namespace weir::input {
namespace {

using test::Must;
using Strings = std::vector<std::string>;

Result<RowReader> OpenFiles(const Strings& files, const RowReaderOptions& options) {
  ByteSources sources;
  for (const std::string& file : files) sources.push_back(StringSource(file));
  return RowReader::Open(std::move(sources), options);
}

// Each row as "name=text ...", or as "delete KEY" or "truncate KEY". Then come its time and the
// key that it left.
Result<Strings> ReadFiles(const Strings& files, const RowReaderOptions& options) {
  WEIR_ASSIGN_OR_RETURN(RowReader reader, OpenFiles(files, options));
  Strings rows;
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const InputRow* const row, reader.Next());
    if (row == nullptr) return rows;
    Strings words;
    if (row->change != Change::kWrite) {
      words.emplace_back(row->change == Change::kDelete ? "delete" : "truncate");
    }
    for (std::size_t i = 0; i < row->fields.size(); ++i) {
      const bool counts =
          row->change == Change::kWrite || std::ranges::count(reader.selected().key, i) > 0;
      if (!counts || IsMissing(row->fields[i])) continue;
      words.push_back(fmt::format("{}={}", reader.columns().names()[i], row->fields[i]));
    }
    if (options.time_column && row->has_time)
      words.push_back(fmt::format("@{}", row->time.milliseconds / 1000));
    for (const std::string& field : row->former_key) words.push_back("<" + field);
    rows.push_back(fmt::to_string(fmt::join(words, " ")));
  }
}

std::string Lines(const Strings& lines) { return fmt::format("{}\n", fmt::join(lines, "\n")); }

Strings ContentOf(const std::string& file, const RowReaderOptions& options) {
  const RowReader reader = Must(OpenFiles({file}, options));
  Strings names;
  for (std::size_t i = 0; i < reader.columns().size(); ++i) {
    const bool is_key = std::ranges::count(reader.selected().key, i) > 0;
    if (!is_key && reader.selected().IsContent(i)) names.push_back(reader.columns().names()[i]);
  }
  return names;
}

std::string InString(std::string_view json) {
  std::string text = "\"";
  for (const char c : json) text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return text + '"';
}

std::string Kcat(std::string_view key, std::string_view payload) {
  return fmt::format(R"({{"topic":"t","partition":0,"offset":7,"ts":9,"key":{},"payload":{}}})",
                     InString(key), payload == "null" ? "null" : InString(payload));
}

TEST(Paths, OpenOnlyTheObjectsThatTheyLeadInto) {
  const std::string file =
      Lines({R"({"repo":{"id":1,"o":{"n":"x"}},"by":{"id":2}})",
             R"({"by":null,"repo":"{\"id\":\"2\",\"o\":{}}"})", R"({"repo":{"o":5,"id":3}})"});
  EXPECT_EQ(Must(ReadFiles({file}, {.key_columns = {"Repo.ID"}})),
            (Strings{R"(repo.id=1 repo.o={"n":"x"} by={"id":2})", "repo.id=2 repo.o={} by=null",
                     "repo.id=3 repo.o=5"}));
  EXPECT_EQ(Must(ReadFiles({file}, {.key_columns = {"repo.id"}, .content_columns = {"repo.o.n"}})),
            (Strings{R"(repo.id=1 repo.o.n=x by={"id":2})", "repo.id=2 by=null repo.o={}",
                     "repo.id=3 repo.o=5"}));
}

TEST(Paths, LeadIntoArraysAndCellsOfCsv) {
  EXPECT_EQ(Must(ReadFiles({R"({"a":[{"b":1},2]})"}, {.key_columns = {"a.0.b"}})),
            Strings{"a.0.b=1 a.1=2"});
  EXPECT_EQ(Must(ReadFiles({"Title\nn,doc\n1,\"{\"\"id\"\":5}\"\n"}, {.key_columns = {"doc.id"}})),
            Strings{"n=1 doc.id=5"});
}

TEST(Paths, GiveWayToAFieldOfThatVeryName) {
  EXPECT_EQ(Must(ReadFiles({R"({"a.b":1,"a":{"b":2}})"}, {.key_columns = {"a.b"}})),
            Strings{R"(a.b=1 a={"b":2})"});
  EXPECT_EQ(Must(ReadFiles({R"({"a":{"b.c":2}})"}, {.key_columns = {"a.b.c"}})),
            Strings{"a.b.c=2"});
}

TEST(Paths, AnOpenedObjectStandsForItsFields) {
  const std::string file = R"({"m":{"id":1,"t":2,"x":3},"y":4})";
  RowReaderOptions options = {.key_columns = {"m.id"}, .time_column = "m.t"};
  EXPECT_EQ(ContentOf(file, options), (Strings{"m.x", "y"}));
  options.content_columns = {"m"};
  EXPECT_EQ(ContentOf(file, options), Strings{"m.x"});
  options.ignored_columns = std::exchange(options.content_columns, {});
  EXPECT_EQ(ContentOf(file, options), Strings{"y"});
  EXPECT_EQ(Must(ReadFiles({R"({"m":{"t":2}})"}, {.key_columns = {"m"}, .time_column = "m.t"})),
            Strings{R"(m.t=2 m={"t":2} @2)"});
}

TEST(Paths, ThatLeadNowhereAreNamedWithTheirLine) {
  const RowReaderOptions options = {.key_columns = {"a.b"}};
  const std::string first = "{\"a\":{\"b\":1}}\n";
  EXPECT_ERROR(ReadFiles({R"({"a":{"c":1}})"}, options), kInvalidArgument, "no column 'a.b'",
               "'a.c'");
  EXPECT_ERROR(ReadFiles({first + R"({"a":null})"}, options), kInvalidArgument, "line 2",
               "'a.b' is missing");
  EXPECT_ERROR(ReadFiles({first + R"({"a":"{\"b\":}"})"}, options), kInvalidArgument,
               "line 2: field 'a'");
}

TEST(SeveralFiles, EachHasItsOwnFormAndHeader) {
  const Strings files = {"", "k,v\na,1", "k,v\n",
                         test::Compress("gzip", "\xEF\xBB\xBFTitle\r\nw;V;k\r\nx;2;b\r\n"), "\n"};
  EXPECT_EQ(Must(ReadFiles(files, {.key_columns = {"k"}})), (Strings{"k=a v=1", "k=b v=2 w=x"}));
}

TEST(SeveralFiles, HaveThePositionsOfOneThatJoinsThem) {
  const Strings files = {"k,v\na,1\n", "k,v\nb,2\n", "v,k\n3,c\n"};
  RowReader joined = Must(OpenFiles({files[0] + files[1] + files[2]}, {.key_columns = {"k"}}));
  RowReader apart = Must(OpenFiles(files, {.key_columns = {"k"}}));
  while (Must(joined.Next()) != nullptr) {
    Must(apart.Next());
    EXPECT_EQ(apart.position(), joined.position());
  }
  EXPECT_EQ(apart.position().rows, 3U);
}

TEST(SeveralFiles, ThatDoNotGoTogetherAreRefused) {
  const RowReaderOptions options = {.key_columns = {"k"}};
  EXPECT_ERROR(ReadFiles({"k,v\na,1\n", "{\"k\":1}"}, options), kInvalidArgument,
               "is JSON Lines, but");
  EXPECT_ERROR(ReadFiles({"k,v\na,1\n", "b,2\n"}, options), kInvalidArgument, "has no header");
  EXPECT_ERROR(ReadFiles({"k,v\na,1\nb,1\n", "k,v\nb\n"}, options), kInvalidArgument, "line 2");
  EXPECT_ERROR(ReadFiles({"", "\n"}, options), kInvalidArgument, "empty");
}

TEST(NoHeader, TheFirstLineIsARowUnlessItHasTheNames) {
  const RowReaderOptions options = {.key_columns = {"k"}, .header = {"k", "v"}};
  for (const std::string file :
       {"a,x\nb,y\n", "a;x;\r\nb;y;\r\n", "a\tx\nb\ty", "K|V\na|x\nb|y\n", "a, x\nb, y\n",
        "Title\n\na,x\nb,y\n", "# One\n# Two\na,x\nb,y\n"}) {
    EXPECT_EQ(Must(ReadFiles({file}, options)), (Strings{"k=a v=x", "k=b v=y"})) << file;
  }
  EXPECT_EQ(Must(ReadFiles({"a;1,5,0\n", "b,2\n"}, options)), (Strings{"k=a v=1,5,0", "k=b v=2"}));
  EXPECT_EQ(Must(ReadFiles({"a,\n\nb, y\n"}, options)), (Strings{"k=a v=", "k=b v= y"}));
  EXPECT_ERROR(ReadFiles({"a;1;2\n"}, options), kInvalidArgument, "line 1", "3 fields");
  EXPECT_ERROR(ReadFiles({R"({"k":1,"v":2})"}, options), kInvalidArgument, "this is JSON");
  EXPECT_ERROR(ReadFiles({"a,1\n"}, {.key_columns = {"k"}}), kInvalidArgument, "--columns");
}

TEST(ConsoleDump, IsReadWithAnyOfItsPropertiesAndSeparators) {
  struct Part {
    std::string printed;
    std::string read;
  };
  const std::vector<Part> parts = {{"LogAppendTime:5", "ts=5"},
                                   {"Partition:1", "partition=1"},
                                   {"Offset:22", "offset=22"},
                                   {"Delivery:1", "delivery=1"},
                                   {"Epoch:NOT_PRESENT", ""},
                                   {"NO_HEADERS", "headers=NO_HEADERS"},
                                   {R"({"a":"}:|"})", R"(key={"a":"}:|"})"}};
  for (const std::string separator : {"\t", ":", " | "}) {
    for (unsigned chosen = 1; chosen < 1U << parts.size(); ++chosen) {
      std::string line;
      std::string expected;
      for (std::size_t i = 0; i < parts.size(); ++i) {
        if ((chosen >> i & 1U) == 0) continue;
        line += parts[i].printed + separator;
        if (!parts[i].read.empty()) expected += parts[i].read + " ";
      }
      RowReaderOptions options = {.key_columns = {"id"}};
      if (separator != "\t") options.separator = separator;
      ASSERT_EQ(Must(ReadFiles({line + "{\"id\":\t\"x | y\"}\nProcessed a total of 1 messages\n"},
                               options)),
                Strings{expected + "payload.id=x | y"})
          << line;
    }
  }
}

TEST(ConsoleDump, KeepsTextAndHeadersAndTakesNullForADelete) {
  EXPECT_EQ(
      Must(ReadFiles({"CreateTime:1\th:1,i:2\t#a\tx\ty\nCreateTime:2\tNO_HEADERS\t#a\tnull\n"},
                     {.key_columns = {"key"}, .time_column = "ts"})),
      (Strings{"ts=1 headers=h:1,i:2 key=#a payload=x\ty @1", "delete key=#a @2"}));
  EXPECT_EQ(Must(ReadFiles({"#a\tnull\nb\t{\"v\":1}\n"}, {.key_columns = {"key"}})),
            (Strings{"delete key=#a", "key=b payload.v=1"}));
  EXPECT_EQ(Must(ReadFiles({"a\tx\n"}, {.key_columns = {"key"}, .format = Format::kConsole})),
            Strings{"key=a payload=x"});
  EXPECT_EQ(Must(ReadFiles({"null\n{\"v\":1}\nnull\n"}, {.key_columns = {"v"}})), Strings{"v=1"});
}

TEST(ConsoleDump, IsNotMistakenForTsvNorTheOtherWayRound) {
  EXPECT_EQ(Must(ReadFiles({"key\tdoc\na\t{\"v\":1}\n"}, {.key_columns = {"key"}})),
            Strings{R"(key=a doc={"v":1})"});
  EXPECT_EQ(Must(ReadFiles({"{\"key\":\t{\"v\":1}}\t\n"}, {.key_columns = {"key"}})),
            Strings{R"(key={"v":1})"});
  const RowReaderOptions options = {.key_columns = {"key"}};
  EXPECT_ERROR(ReadFiles({"Offset:1|a|b\n"}, options), kInvalidArgument, "line 1", "--separator");
  EXPECT_ERROR(ReadFiles({"Offset:1\ta\tb\nc\n"}, options), kInvalidArgument, "line 2", "kcat -J");
  EXPECT_ERROR(ReadFiles({"a\t{\"v\":1}\nb\n"}, options), kInvalidArgument, "line 2", "key");
}

TEST(Kcat, OnlyThePayloadIsContent) {
  const std::string file = Lines({Kcat("a", R"({"id":1,"v":2})"), Kcat("a", "null"),
                                  "% Reached end of topic t [0] at offset 9: exiting"});
  EXPECT_EQ(ContentOf(file, {.key_columns = {"id"}}), Strings{"payload.v"});
  EXPECT_EQ(ContentOf(file, {.key_columns = {"payload.id"}, .content_columns = {"payload", "ts"}}),
            (Strings{"ts", "payload.v"}));
  EXPECT_EQ(ContentOf(file, {.key_columns = {"key"}, .format = Format::kJsonLines}).size(), 5U);
  EXPECT_EQ(Must(ReadFiles({file}, {.key_columns = {"key"}})).back(), "delete key=a");

  RowReader reader = Must(OpenFiles({file}, {.key_columns = {"id"}}));
  Must(reader.Next());
  EXPECT_EQ(Must(reader.Next()), nullptr);
  EXPECT_EQ(reader.skipped_lines(), 2U);
  EXPECT_TRUE(reader.warning().starts_with("tombstones"));
}

TEST(Kcat, OnlyAnUnquotedNullIsATombstone) {
  for (const std::string text : {"null", "NULL", " ", ""}) {
    EXPECT_EQ(Must(ReadFiles({R"({"key":"a","payload":)" + InString(text) + "}"},
                             {.key_columns = {"key"}, .format = Format::kKcat})),
              Strings{"key=a payload=" + text});
  }
  EXPECT_EQ(
      Must(ReadFiles({"a\t \na\tnull\n"}, {.key_columns = {"key"}, .format = Format::kConsole})),
      (Strings{"key=a payload= ", "delete key=a"}));
}

TEST(Kcat, ANullInThePayloadIsAbsentUnlessItIsInTheKey) {
  EXPECT_EQ(Must(ReadFiles({R"({"key":null,"payload":{"k":null,"v":null,"w":"null"}})"},
                           {.key_columns = {"k"}, .format = Format::kKcat})),
            Strings{"payload.k=null payload.w=null"});
}

TEST(Kcat, AMessageThatItCouldNotDecodeIsNoTombstone) {
  std::string broken = Kcat("a", "null");
  broken.insert(1, R"("payload_error":"bad magic",)");
  for (const Format format : {Format::kKcat, Format::kDebezium}) {
    EXPECT_ERROR(ReadFiles({broken}, {.key_columns = {"key"}, .format = format}), kInvalidArgument,
                 "line 1", "bad magic");
  }
}

std::string Event(std::string_view op, std::string_view before, std::string_view after,
                  std::string_view table = "a") {
  return fmt::format(
      R"({{"before":{},"after":{},"source":{{"ts_ms":8,"table":"{}"}},"op":"{}","ts_ms":9}})",
      before, after, table, op);
}

std::string Wrapped(std::string_view payload) {
  return fmt::format(R"({{"schema":{},"payload":{}}})", payload == "null" ? "null" : "{}", payload);
}

Result<Strings> ReadChanges(const Strings& lines, Strings key = {"id"},
                            std::optional<std::string> time = {}) {
  return ReadFiles(
      {Lines(lines)},
      {.key_columns = std::move(key), .time_column = std::move(time), .format = Format::kDebezium});
}

TEST(Debezium, GivesTheSameRowsInEveryWrapping) {
  const Strings events = {"null",
                          Event("r", "null", R"({"id":1,"v":"a"})"),
                          Event("u", R"({"id":1,"v":"a"})", R"({"id":2,"v":null})"),
                          R"({"ts_ms":5})",
                          R"({"op":"m","message":{}})",
                          R"({"status":"END","id":"7","event_count":2})",
                          Event("d", R"({"id":2})", "null"),
                          "null",
                          Event("t", "null", "null")};
  for (int wrapping = 0; wrapping < 8; ++wrapping) {
    Strings lines;
    for (const std::string& event : events) {
      const std::string value = wrapping % 2 == 0 ? event : Wrapped(event);
      lines.push_back(Strings{value, Kcat("k", value), "{\"id\":2}\t" + value,
                              "CreateTime:3\t" + value}[wrapping / 2]);
    }
    EXPECT_EQ(Must(ReadChanges(lines, {"id"}, "source.ts_ms")),
              (Strings{"id=1 v=a source.ts_ms=8 @8", "id=2 source.ts_ms=8 @8 <1", "delete id=2 @8",
                       "truncate @8"}))
        << lines[1];
  }
}

TEST(Debezium, AFieldOfTheRowComesBeforeOneOfTheEventAndGivesADeleteNoTime) {
  EXPECT_EQ(Must(ReadChanges({Event("c", "null", R"({"id":{"n":1},"ts_ms":4})"),
                              Event("d", R"({"id":{"n":1},"ts_ms":0})", "null"),
                              Event("d", R"({"id":{"n":2}})", "null")},
                             {"id.n"}, "ts_ms")),
            (Strings{"id.n=1 ts_ms=4 @4", "delete id.n=1", "delete id.n=2"}));
}

TEST(Debezium, SnapshotReadsWithTheTimeZeroDoNotDecideTheUnit) {
  Strings lines(200, R"({"op":"r","after":{"id":1},"ts_ms":0})");
  lines.emplace_back(R"({"op":"u","after":{"id":1},"ts_ms":1709647500250})");
  EXPECT_TRUE(Must(ReadChanges(lines, {"id"}, "ts_ms")).back().ends_with("@1709647500"));
}

TEST(Debezium, ADeleteNeedsItsKeyFromTheOldRowOrTheMessage) {
  const std::string insert = Event("c", "null", R"({"id":1,"v":"a"})");
  const std::string bare = Event("d", "null", "null");
  const std::string partial = Event("d", R"({"id":1,"v":null})", "null");
  EXPECT_EQ(Must(ReadChanges({Kcat(Wrapped(R"({"id":1})"), bare)})), Strings{"delete id=1"});
  EXPECT_ERROR(ReadChanges({insert, bare}), kInvalidArgument, "line 2", "which 'id'");
  EXPECT_ERROR(ReadChanges({insert, partial}, {"v"}), kInvalidArgument, "REPLICA IDENTITY FULL");
  EXPECT_EQ(Must(ReadChanges({Event("c", "null", R"({"id":1,"v":null})"), partial}, {"v"})).back(),
            "delete v=null");
  EXPECT_EQ(Must(ReadChanges({Event("u", R"({"id":1,"v":""})", R"({"id":1,"v":"b"})")}, {"v"})),
            Strings{"id=1 v=b"});

  // MongoDB has its documents in strings, and spells their keys otherwise in the message.
  const std::string document =
      Kcat("", Event("c", "null", InString(R"({"_id": {"$numberLong": "1"}})")));
  EXPECT_EQ(Must(ReadChanges({document}, {"_id"})), Strings{R"(_id={"$numberLong": "1"})"});
  EXPECT_ERROR(ReadChanges({document, Kcat(R"({"id":"1"})", bare)}, {"_id"}), kInvalidArgument,
               "which '_id'");
}

TEST(Debezium, ATruncateIsRefusedIfTheKeysOfItsTableAreNotKnown) {
  const Strings lines = {Event("c", "null", R"({"id":1})"), Event("t", "null", "null", "b")};
  EXPECT_ERROR(ReadChanges(lines), kInvalidArgument, "line 2", "'a' and 'b'", "source.table");
  EXPECT_EQ(Must(ReadChanges(lines, {"source.table", "id"})).back(), "truncate source.table=b");
}

TEST(Debezium, WhatIsNoChangeEventIsRefused) {
  const std::string insert = Event("c", "null", R"({"id":1})");
  EXPECT_ERROR(ReadChanges({R"({"id":1})"}), kInvalidArgument, "line 1", "no 'op'");
  EXPECT_ERROR(ReadChanges({"id,v", "1,2"}), kInvalidArgument, "line 1", "JSON object");
  EXPECT_ERROR(ReadChanges({insert, Event("x", "null", "{}")}), kInvalidArgument, "line 2",
               "op 'x'");
  EXPECT_ERROR(ReadChanges({insert, Event("u", "null", "null")}), kInvalidArgument, "line 2",
               "'after'");
  EXPECT_ERROR(ReadFiles({insert}, {.key_columns = {"id"}}), kInvalidArgument, "--format debezium");
}

}  // namespace
}  // namespace weir::input
