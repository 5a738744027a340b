#include <fmt/format.h>

#include <array>
#include <random>

#include "input/compress.h"
#include "support/assertions.h"
#include "support/files.h"
#include "tools/input/csv_writer.h"
#include "tools/input/line_reader.h"
#include "tools/input/row_reader.h"

namespace weir::input {
namespace {

using namespace std::string_literals;
using test::Must;
using Strings = std::vector<std::string>;
using Table = std::vector<Strings>;

const RowReaderOptions kKeyed = {.key_columns = {"id"}};
const RowReaderOptions kTimed = {.key_columns = {"id"}, .time_column = "t"};

// The column names, then the rows.
Result<Table> ReadAll(Result<RowReader> opened) {
  WEIR_ASSIGN_OR_RETURN(RowReader reader, std::move(opened));
  Table table(1);
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const InputRow* const row, reader.Next());
    if (row == nullptr) break;
    Strings& fields = table.emplace_back();
    for (const auto field : row->fields) fields.emplace_back(IsMissing(field) ? "(none)" : field);
  }
  table[0] = reader.columns().names();
  return table;
}

Result<Table> Read(const std::string& bytes, const RowReaderOptions& options = kKeyed,
                   std::size_t bytes_per_read = SIZE_MAX) {
  return ReadAll(RowReader::Open(StringSource(bytes, bytes_per_read), options));
}

RowReader Open(const std::string& bytes, const RowReaderOptions& options = kKeyed) {
  return Must(RowReader::Open(StringSource(bytes), options));
}

std::string Repeat(std::string_view text, std::size_t times) {
  std::string out;
  while (times-- > 0) out += text;
  return out;
}

std::string Gzip(std::string_view text) { return test::Compress("gzip", text); }

std::string Utf16(std::u16string_view text, bool big_endian) {
  std::string out;
  for (const char16_t unit : text) {
    out += static_cast<char>(big_endian ? unit >> 8 : unit);
    out += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return out;
}

TEST(RowReader, ReadsOneTableHoweverItWasSaved) {
  const Table expected = {{"id", "name"}, {"1", "é€"}, {"2", "b"}};
  const std::string plain = "id,name\n1,é€\n2,b\n";
  const Strings files = {
      plain,
      "id,name\r\n1,é€\r\n2,b",
      "id,name\r1,é€\r2,b\r",
      "id;name\n1;é€\n2;b\n",
      "id\tname\n1\té€\n2\tb\n",
      "id|name\n1|é€\n2|b\n",
      "sep=:\r\nid:name\n1:é€\n2:b\n",
      "\"id\",\"name\"\n\"1\",\"é€\"\n\"\",\"\"\n\"2\",\"b\"\n",
      "id, name\n1, \"é€\"\n2, b\n",
      " id ,name \n1,é€\n2,b\n",
      "id,name,,\n1,é€,,\n2,b\n",
      "id,name\n1,é€,\n2,b,\n",
      "\n\nid,name\n\n1,é€\n  \n,\n2,b\n,,,\n",
      "Sales, by region, 2024\n\"Best\" of\n\nid;name\n1;é€\n2;b\n",
      "ID,\n,\nid,name\n1,é€\n2,b\n",
      "# id\n# exported today\n" + plain,
      "\uFEFFid,name\n1,é€\n\uFEFFid,name\n2,b\n",
      Gzip(plain),
      Gzip(plain.substr(0, 11)) + Gzip("") + Gzip(plain.substr(11)) + "\0\0\0"s,
      "{\"id\":1,\"name\":\"\\u00e9€\"}\r\n\r\n { \"name\" : \"b\" , \"id\" : 2 } ",
      "// exported\n{\"id\":\"1\",\"name\":\"é€\"}\n{\"id\":2,\"name\":\"b\"}\n",
  };
  for (const std::string& file : files) {
    SCOPED_TRACE(file);
    EXPECT_EQ(Must(Read(file)), expected);
    EXPECT_EQ(Must(Read(file, kKeyed, 1)), expected);
  }
}

RowReaderOptions In(const std::string& encoding) {
  return {.key_columns = {"id"}, .encoding = Must(ParseEncoding(encoding))};
}

TEST(Encodings, AreReadAsNamedHoweverTheBytesArrive) {
  for (const auto& [encoding, bytes, text] : std::vector<std::array<std::string, 3>>{
           {"windows-1252", "id\n\xE9\x80\n", "é€"},
           {"windows-1251", Gzip("id\n\xEC\xE8\xF0"), "мир"},
           {"windows-1258", "id\nba", "ba"},
           {"Shift_JIS", "id\n\x83\x7C\n", "ポ"},
           {"utf-16", Utf16(u"\uFEFFid\r\né😀\r\n", false), "é😀"},
           {"UTF-16", Utf16(u"\uFEFFid\né😀", true), "é😀"},
           {"UTF-16LE", Utf16(u"\uFEFFid\né😀", false), "é😀"},
           {"UTF-16BE", Utf16(u"id\né😀", true), "é😀"},
           {"utf-8", "\uFEFFid\né😀", "é😀"}}) {
    for (const std::size_t bytes_per_read : {1, 100}) {
      EXPECT_EQ(Must(Read(bytes, In(encoding), bytes_per_read)), (Table{{"id"}, {text}}))
          << encoding;
    }
  }
  for (const char* name : {"", "klingon", "UTF-8//IGNORE"}) {
    EXPECT_ERROR(ParseEncoding(name), kInvalidArgument, "is not an encoding");
  }
}

TEST(Encodings, ForeignBytesAreNamedWithTheirLineWhereverTheyStand) {
  for (const int lines : {0, 50, 300, 70'000}) {
    const std::string line = fmt::format("line {}: byte 0xE9", lines + 3);
    const std::string csv = "id,v\r\n" + Repeat("12345678,é\r\n", lines) + "1,\"a\n\xE9";
    const std::string json = Repeat("{\"id\":1}\n", lines + 2) + "{\"id\":\"\xE9\"}\n";
    for (const std::string& file : {csv, csv + "\"\n2,b\n", Gzip(csv + "\"\n"), json}) {
      EXPECT_ERROR(Read(file), kInvalidArgument, "input: " + line, "UTF-8", "--encoding");
      EXPECT_ERROR(Read(file, {.find_all_columns = true}, 7), kInvalidArgument, "input: " + line);
    }
  }
  EXPECT_ERROR(Read("id\na\n\x81\n", In("windows-1252")), kInvalidArgument, "line 3: byte 0x81");
  EXPECT_ERROR(Read(Utf16(u"\uFEFFid\n1", false) + "x", In("UTF-16")), kInvalidArgument, "line 2");
}

TEST(Encodings, BytesThatSpellNoCharacterOfUnicodeAreNotUtf8) {
  for (const std::string bytes :
       {"\xF4\x90\x80\x80", "\xF8\x88\x80\x80\x80", "\xED\xA0\x80", "\xC0\xAF"}) {
    EXPECT_ERROR(Read("id\n" + bytes + "\n"), kInvalidArgument, "line 2: byte", "--encoding");
    EXPECT_ERROR(Read("id\n" + bytes + "\n", In("utf8")), kInvalidArgument, "line 2: byte");
  }
}

TEST(Encodings, AByteOrderMarkDecidesWhateverTheFlagSays) {
  for (const char* encoding : {"UTF-8", "UTF-16LE", "latin1"}) {
    for (const std::string& bytes :
         {Utf16(u"\uFEFFid\né", true), Utf16(u"\uFEFFid\né", false), "\uFEFFid\né"s,
          "\xFF\xFE\0\0i\0\0\0d\0\0\0\n\0\0\0\xE9\0\0\0"s}) {
      EXPECT_EQ(Must(Read(bytes, In(encoding))), (Table{{"id"}, {"é"}})) << encoding;
    }
  }
  EXPECT_ERROR(Read(Utf16(u"id,name\n1,é\n", false)), kInvalidArgument, "--encoding UTF-16LE");
}

TEST(Encodings, LookingAheadInAFileUsesThemToo) {
  const test::TempDir dir;
  test::WriteFile(dir / "in", Repeat("{\"id\":\"\xE9\"}\n", 300) + "{\"id\":1,\"\xE9\":2}\n");
  RowReaderOptions options = In("latin1");
  options.find_all_columns = true;
  EXPECT_EQ(Must(RowReader::Open(dir / "in", options)).columns().names(), (Strings{"id", "é"}));
}

TEST(JoinedFiles, AreMatchedByTheNamesInTheirHeaders) {
  const Table expected = {
      {"id", "Unit Price", "n"}, {"a", "10", "1"}, {"b", "20", "2"}, {"c", "30", "3"}};
  const std::string first = "id,Unit Price,n\n";
  for (const std::string second :
       {"id,n,Unit Price\nb,2,20\n", "n,ID,unit_price\r\n2,b,20\r\n",
        "id,Unit Price,n,,\nb,20,2,,\n", "\uFEFF\"id\",\"Unit Price\",\"n\"\n\"b\",20,2\n",
        "n, id, Unit Price\n2, b, 20\n"}) {
    const std::string file = first + "a,10,1\n" + second + first + "c,30,3\n";
    EXPECT_EQ(Must(Read(file)), expected) << second;
    EXPECT_EQ(Must(Read(file, kKeyed, 1)), expected) << second;
  }
  EXPECT_EQ(Must(Read("id,a,A,,x,x\n1,2,3,4,5,6\nx,A,a,,id,x\n5,3,2,4,1,6\n")).back(),
            (Strings{"1", "2", "3", "4", "5", "6"}));
  EXPECT_EQ(Must(Read("id,2024,Größe\n1,2,3\nGRÖßE,id,2024\n3,1,2\n")).back(),
            (Strings{"1", "2", "3"}));
}

TEST(JoinedFiles, MayAddAndLeaveOutColumnsButNotTheKey) {
  EXPECT_EQ(Must(Read("id,v\n1,a\nw,v,id\nx,b,2\nid,w\n3,y\n")),
            (Table{{"id", "v", "w"}, {"1", "a", ""}, {"2", "b", "x"}, {"3", "(none)", "y"}}));
  EXPECT_ERROR(Read("id,v,w\n1,a,x\nw,v\ny,b\n"), kInvalidArgument, "line 4", "'id' is missing");
}

TEST(JoinedFiles, ValuesThatAreSpelledLikeNamesStayValues) {
  EXPECT_EQ(Must(Read("id,v\nid,x\nv,v\nid,id\n")).size(), 4U);
  EXPECT_EQ(Must(Read("id,v,n\nv,id,1\n")).size(), 2U);
  EXPECT_EQ(Must(Read("id,,,,v\nvery,,,,idle\n")).size(), 2U);
  EXPECT_ERROR(Read("id,price,n\na,1,2\nid,n,cost\n"), kInvalidArgument, "line 3",
               "could be a row, or a header");
}

// The positions are those of format 1, which took these headers for rows.
TEST(JoinedFiles, AreResumedFromAPositionThatCountedAHeaderAsARow) {
  const std::string file = "id,v,w\n1,a,x\nid,v,u\nw,v,id\ny,b,2\nz,c,3\n";
  for (const auto& [position, next] : {std::pair(Position{3, 0xAF8289449413E0E9}, "2"),
                                       std::pair(Position{4, 0x50026D0E900E18CC}, "3")}) {
    RowReader reader = Open(file);
    ASSERT_OK(reader.SkipTo(position, [](const InputRow&) {}));
    EXPECT_EQ(Must(reader.Next())->fields[0], next);
  }
}

TEST(JoinedFiles, AreResumedFromAnEndThatHadAHeaderButNoRowBelowIt) {
  const std::string file = "id,v\n1,a\nv,id\n";
  RowReader first = Open(file);
  while (Must(first.Next()) != nullptr) continue;

  RowReader grown = Open(file + "b,2\n");
  ASSERT_OK(grown.SkipTo(first.position(), [](const InputRow&) {}));
  EXPECT_EQ(Must(grown.Next())->fields[0], "2");
  for (const char* other : {"id,v\n1,a\n", "id,v\n1,a\n2,b\n", "id,v\n1,b\nv,id\nbad\n"}) {
    EXPECT_ERROR(Open(other).SkipTo(first.position(), [](const InputRow&) {}), kIncompatible,
                 "first 1 rows are not those read before");
  }
}

TEST(RowReader, KeepsTheTextOfFields) {
  EXPECT_EQ(Must(Read("id,v\n a ,5\" disk\n\"x\r\n\"\"y\"\"\",'=1\nn\0l,007\n"s)),
            (Table{{"id", "v"}, {" a ", "5\" disk"}, {"x\r\n\"y\"", "'=1"}, {"n\0l"s, "007"}}));
  EXPECT_EQ(Must(Read("id\tv\n1\t\"Best\" of, all\n"))[1], (Strings{"1", "\"Best\" of, all"}));
  EXPECT_EQ(Must(Read("id;a,b,c\n1;1,5\n")), (Table{{"id", "a,b,c"}, {"1", "1,5"}}));
  EXPECT_EQ(Must(Read("id\nid\n\"\"\nb\n")), (Table{{"id"}, {"id"}, {""}, {"b"}}));
  EXPECT_EQ(Must(Read("id,v\n")), (Table{{"id", "v"}}));
}

TEST(RowReader, NamesEmptyAndDuplicateColumns) {
  EXPECT_EQ(Must(Read(",id,a,a,a_1,\n0,1,2,3,4,5\n"))[0],
            (Strings{"column_1", "id", "a_1_", "a_2", "a_1", "column_6"}));
  EXPECT_ERROR(Read("id,id\n1,2\n"), kInvalidArgument, "no column 'id'", "'id_1', 'id_2'");
  const Table late = Must(Read("id,v,\n" + Repeat("1,2,\n", 200) + "1,2,note\n"));
  EXPECT_EQ(late.back(), (Strings{"1", "2", "note"}));
}

TEST(RowReader, MatchesColumnsInAnyCaseUnlessThatIsAmbiguous) {
  const RowReader reader = Open("a,A, Größe ,ÉTÉ\n", {.key_columns = {"été", "A", "GRÖßE"}});
  EXPECT_EQ(reader.selected().key, (std::vector<std::size_t>{3, 1, 2}));
  EXPECT_ERROR(Read("Id,ID\n1,2\n"), kInvalidArgument, "could be any of 'Id', 'ID'");
  EXPECT_ERROR(Read("Title\nsku;price\na;1,5\n"), kInvalidArgument, "no column 'id'",
               "'sku', 'price'");
  EXPECT_ERROR(Read("id,v\na,1\nb,2\n", {.key_columns = {"1"}}), kInvalidArgument, "'id', 'v'");
  EXPECT_ERROR(Read("id,v\n", {.key_columns = {"id", "ID"}}), kInvalidArgument, "named twice");
}

TEST(RowReader, CountsLinesAsAnEditorDoes) {
  RowReader reader = Open("sep=,\nTitle\n\nid,v\r\n1,\"a\r\nb\nc\"\r\n\r\nid,v\n2,x\n");
  EXPECT_EQ(Must(reader.Next())->line, 5U);
  EXPECT_EQ(Must(reader.Next())->line, 10U);
  EXPECT_EQ(reader.skipped_lines(), 2U);
}

TEST(RowReader, ReportsBadRowsWithLineAndCause) {
  EXPECT_ERROR(Read("id,v\n1,2\n3\n"), kInvalidArgument, "line 3", "1 field but the header has 2");
  EXPECT_ERROR(Read("id,v\n1,2,3\n4,5,6\n7,8,9\n"), kInvalidArgument, "line 2", "3 fields");
  EXPECT_ERROR(Read("id,v\n1,\"a\n2,b\n"), kInvalidArgument, "line 2", "field 2 never closes");
  EXPECT_ERROR(Read("id,v\n1,\"a\n2,\"b\"\n"), kInvalidArgument, "line 2", "closing quote");
  EXPECT_ERROR(Read("id,t\n1,5\n2,\x1B[0m\n", kTimed), kInvalidArgument, "line 3", "column 't'",
               "\\x1");
  EXPECT_ERROR(Read(" \n"), kInvalidArgument, "empty");
  EXPECT_ERROR(RowReader::Open("/no/such.csv", {}), kNotFound, "/no/such.csv");
}

TEST(RowReader, RefusesOtherFormatsByName) {
  EXPECT_ERROR(Read("PK\x03\x04rest"), kInvalidArgument, "xlsx");
  EXPECT_ERROR(Read(Gzip("\x28\xB5\x2F\xFD")), kInvalidArgument, "zstd");
  EXPECT_ERROR(Read(Gzip("BZh91AY&SY")), kInvalidArgument, "bzip2");
  // Whether so few bytes count as zstd that is cut short depends on the version of libarchive.
  EXPECT_NE(Read("\x28\xB5\x2F\xFD").status().ToString().find("zstd"), std::string::npos);
  EXPECT_ERROR(Read(Gzip("PAR1\x15\x04")), kInvalidArgument, "Parquet");
  EXPECT_ERROR(Read(Repeat("\x7F\x45LF\x02\x01", 20)), kInvalidArgument, "binary");
  EXPECT_ERROR(Read("[\n {\"id\": 1}\n]"), kInvalidArgument, "JSON array");
  EXPECT_OK(Read("PAR1,id\n1,2\n"));
}

TEST(RowReader, NeverTakesDamageForTheEnd) {
  const std::string whole = Gzip("id\n" + Repeat("12345\n", 300));
  for (std::size_t size = 2; size < whole.size(); ++size) {
    EXPECT_ERROR(Read(whole.substr(0, size)), kCorruption, "cut short");
  }
  std::string flipped = whole;
  flipped[flipped.size() - 6] ^= 1;
  EXPECT_ERROR(Read(flipped), kCorruption, "damaged");
  EXPECT_ERROR(Read(whole + "junk"), kCorruption, "damaged");
}

TEST(RowReader, HoldsItsLimits) {
  const std::string longest(kMaxRowBytes, 'x');
  EXPECT_EQ(Must(Read("id\r\n" + longest + "\r\n"))[1][0].size(), kMaxRowBytes);
  EXPECT_ERROR(Read("id\n\"" + longest + "x"), kLimitExceeded, "line 2", "16777216");
  EXPECT_ERROR(Read(longest + "x"), kLimitExceeded, "line 1");
  EXPECT_EQ(Must(Read("id" + Repeat(",c", kMaxColumns - 1)))[0].size(), kMaxColumns);
  EXPECT_ERROR(Read("id" + Repeat(",c", kMaxColumns)), kLimitExceeded, "16384");
  EXPECT_ERROR(Read("id\n" + Repeat(",c", 2 * kMaxColumns)), kLimitExceeded, "line 2");
  EXPECT_ERROR(Read("{\"id\":" + Repeat("[", 5000) + Repeat("]", 5000) + "}"), kLimitExceeded,
               "nest");
}

TEST(JsonLines, KeepsEveryValueAsItWasWritten) {
  EXPECT_EQ(Must(Read(R"({"id":1.50,"a":{"b": [1, "}"]} ,"c":null}
{"c":"","id":123456789012345678901234567890,"d":[]}
{"id":"a\n\"b","a":NaN,"d":true})")),
            (Table{{"id", "a", "c", "d"},
                   {"1.50", R"({"b": [1, "}"]})", "null", "(none)"},
                   {"123456789012345678901234567890", "(none)", "", "[]"},
                   {"a\n\"b", "NaN", "(none)", "true"}}));
}

TEST(JsonLines, FindsFieldsThatComeLate) {
  const std::string lines = Repeat("{\"id\":1}\n", 300) + R"({"late":2,"id":3})";
  const Table table = Must(Read(lines));
  EXPECT_EQ(table[0], (Strings{"id", "late"}));
  EXPECT_EQ(table.back(), (Strings{"3", "2"}));
  EXPECT_EQ(Open(lines, {.find_all_columns = true}).columns().size(), 2U);
  EXPECT_TRUE(Open(lines, {.content_columns = {"late"}}).selected().IsContent(1));
  EXPECT_ERROR(Read(lines, {.content_columns = {"x"}}), kInvalidArgument, "'id', 'late'");
}

TEST(JsonLines, RefusesEveryMalformedLine) {
  for (const std::string line :
       {R"({"id":1)", R"({"id":1,})", R"({"id":1}{"id":2})", R"({"id":1 2})", R"({"id":tru})",
        R"({"id":1,"id":2})", R"({"id":[1,]})", R"({"id":{"a"}})", R"({"id":[1}})", R"({"id":})",
        R"({"id":{"a":1})", R"({"id":"\x"})", R"({"id":"a})", R"({"id":"a":1})", R"({"v":1})",
        R"({"id":1}})", "[1]", "{}"}) {
    EXPECT_ERROR(Read("{\"id\":0}\n" + line + "\n{\"id\":0}"), kInvalidArgument, "line 2") << line;
  }
  EXPECT_ERROR(Read("{\n  \"id\": 1\n}"), kInvalidArgument, "line 1", "whole JSON object");
}

TEST(RowReader, LooksAheadForTheOrderOfDates) {
  const std::string unsettled = "id,t\n" + Repeat("1,02/01/1970\n", 500);
  EXPECT_ERROR(Read(unsettled, kTimed), kInvalidArgument, "line 2", "--date-order dmy|mdy");
  EXPECT_EQ(Must(Open(unsettled + "1,13/01/1970", kTimed).Next())->time.milliseconds, 86'400'000);

  const test::TempDir dir;
  test::WriteFile(dir / "a.gz", Gzip(unsettled + "1,02/13/1970"));
  RowReader reader = Must(RowReader::Open(dir / "a.gz", kTimed));
  EXPECT_EQ(Must(reader.Next())->time.milliseconds, 31 * 86'400'000LL);
  EXPECT_EQ(reader.progress().total_bytes, std::filesystem::file_size(dir / "a.gz"));
  EXPECT_EQ(reader.progress().bytes_read, reader.progress().total_bytes);
}

TEST(RowReader, ResumesOnlyInTheSameInput) {
  RowReader first = Open("id,v\n1,a\n2,b");
  while (Must(first.Next()) != nullptr) continue;
  const Position position = first.position();
  EXPECT_EQ(position, (Position{2, 0xAC2C52C44CF12055}));  // Snapshots hold this value.

  RowReader grown = Open(Gzip("id,v\r\n1,a\r\n2,b\r\n3,c\r\n"));
  ASSERT_OK(grown.SkipTo(position, [](const InputRow&) {}));
  EXPECT_EQ(Must(grown.Next())->text, "3,c");
  for (const char* other : {"id,v\n1,a\n", "id,v\n2,b\n1,a", "id,w\n1,a\n2,b", "id,v\n1,a\n2,bb"}) {
    EXPECT_ERROR(Open(other).SkipTo(position, [](const InputRow&) {}), kIncompatible,
                 "another input");
  }
}

TEST(LineReader, SkipsBlankLinesAndHoldsItsLimit) {
  LineReader reader = Must(LineReader::Open(StringSource(Gzip("\uFEFFa\r\n \nb\rtoo long"), 1), 4));
  ASSERT_TRUE(Must(reader.Next()));
  EXPECT_EQ(reader.line(), "a");
  ASSERT_TRUE(Must(reader.Next()));
  EXPECT_EQ(reader.line(), "b");
  EXPECT_EQ(reader.line_number(), 3U);
  EXPECT_ERROR(reader.Next(), kLimitExceeded, "line 4", "4 bytes");
  EXPECT_FALSE(Must(Must(LineReader::Open(StringSource(""))).Next()));
}

std::string RandomText(std::mt19937_64& random, std::size_t most_pieces) {
  static const Strings pieces = {"a", "1", ",", ";", "\t", "|", "\"", "\n", "\r",     " ",
                                 "'", "=", "-", "+", "@",  "é", "😀", "{",  "\uFEFF", "\u00A0"};
  std::string text;
  for (auto n = random() % (most_pieces + 1); n > 0; --n) text += pieces[random() % pieces.size()];
  return text;
}

TEST(CsvWriter, RoundTripsThroughTheReader) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Table table = {{"id"}};
    for (auto n = random() % 4; n > 0; --n) {
      table[0].push_back(fmt::format("c{}{}", RandomText(random, 2), n));
    }
    for (auto n = random() % 200; n > 0; --n) {
      Strings& row = table.emplace_back(table[0].size());
      for (std::string& field : row) field = RandomText(random, 4);
    }
    std::string file;
    for (const Strings& row : table) {
      AppendCsvRow(std::vector<std::string_view>(row.begin(), row.end()), file);
    }
    ASSERT_EQ(Must(Read(seed % 3 == 0 ? Gzip(file) : file, kKeyed, 1 + random() % 50)), table);
  }
}

TEST(RowReader, GivesOneOutcomeHoweverDamagedBytesArrive) {
  const Strings samples = {"id,t\r\n" + Repeat("\"a\"\"€\",2024-03-05 14:05\r\né,7\n", 70),
                           Repeat("{\"id\":[1,{\"a\":\"é\"}],\"t\":5}\r\n", 120)};
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::string file = samples[seed % 2];
    file.replace(random() % file.size(), random() % 3, RandomText(random, 2));
    const Result<Table> whole = Read(file, kTimed);
    const Result<Table> pieces = Read(file, kTimed, 1 + random() % 7);
    ASSERT_EQ(whole.status().ToString(), pieces.status().ToString());
    ASSERT_TRUE(!whole.ok() || *whole == *pieces);
  }
}

TEST(RowReader, ReadsTheRealFiles) {
  for (const auto& [name, column, rows, first_time] :
       {std::tuple("data/gcp-vm-prices.csv.gz", "timestamp", 220'330U, 1'754'541'316'000),
        std::tuple("data/nycflights13.csv.gz", "time_hour", 336'776U, 1'357'034'400'000)}) {
    SKIP_WITHOUT_SHARED(name);
    RowReader reader = Must(RowReader::Open(test::SharedPath(name), {.time_column = column}));
    EXPECT_EQ(Must(reader.Next())->time.milliseconds, first_time);
    while (Must(reader.Next()) != nullptr) continue;
    EXPECT_EQ(reader.position().rows, rows);
  }
}

}  // namespace
}  // namespace weir::input
