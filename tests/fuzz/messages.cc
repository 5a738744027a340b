// Nested columns, several files, dumps of Kafka and change events.

#include <algorithm>
#include <array>

#include "fuzz/target.h"
#include "tools/input/json_fields.h"
#include "tools/input/row_reader.h"

namespace weir::fuzz {
namespace {

using input::Format;

constexpr char kBetweenFiles = '\x1C';
constexpr unsigned kWithTime = 8;
constexpr unsigned kWithColons = 16;
constexpr unsigned kAllColumns = 32;

input::RowReaderOptions OptionsOf(unsigned choice) {
  input::RowReaderOptions options = std::array<input::RowReaderOptions, 8>{
      {{.key_columns = {"key"}},
       {.key_columns = {"k"}, .other_columns = {"v.0.w"}},
       {.key_columns = {"v.k"}, .ignored_columns = {"v"}},
       {.key_columns = {"k"}, .other_columns = {"v.k"}, .header = {"k", "ts", "v"}},
       {.key_columns = {"key"}, .format = Format::kConsole},
       {.key_columns = {"k"}, .format = Format::kDebezium},
       {.key_columns = {"source.table", "k"}, .format = Format::kDebezium},
       {.key_columns = {"v.k"}, .format = Format::kDebezium}}}[choice % 8];
  if ((choice & kWithTime) != 0) options.time_column = "ts";
  if ((choice & kWithColons) != 0) options.separator = ":";
  options.find_all_columns = (choice & kAllColumns) != 0;
  return options;
}

Result<input::RowReader> Open(std::string_view bytes, unsigned choice, std::size_t bytes_per_read) {
  input::ByteSources files;
  do {
    const std::string_view file = bytes.substr(0, bytes.find(kBetweenFiles));
    files.push_back(input::StringSource(std::string(file), bytes_per_read));
    bytes.remove_prefix(std::min(bytes.size(), file.size() + 1));
  } while (!bytes.empty() && files.size() < 4);
  return input::RowReader::Open(std::move(files), OptionsOf(choice));
}

void Describe(const input::RowReader& reader, const input::InputRow& row, std::string& transcript) {
  Require(row.fields.size() == reader.columns().size(), "a row has a field for each column");
  for (const std::size_t column : reader.selected().key) {
    Require(row.change == input::Change::kTruncate || !input::IsMissing(row.fields[column]),
            "a row has its key");
  }
  std::string line;
  reader.AppendJson(line);
  Require(input::JsonObject().values.ReadValue(line).ok(), "the output is JSON");
  transcript += std::to_string(static_cast<int>(row.change)) + line;
  input::AppendJsonObject(reader.columns(), row.fields, transcript);
  for (const std::string& field : row.former_key) transcript += field;
}

struct Transcript {
  std::string rows;
  input::Position end;
  bool is_whole = false;

  friend bool operator==(const Transcript&, const Transcript&) = default;
};

Transcript ReadAll(Result<input::RowReader> reader) {
  Transcript transcript;
  if (!reader.ok()) return {};
  for (auto row = reader->Next(); row.ok(); row = reader->Next()) {
    if (*row == nullptr) return {transcript.rows, reader->position(), true};
    Describe(*reader, **row, transcript.rows);
  }
  return {};
}

void Run(std::string_view input) {
  const unsigned choice = TakeChoice(input);
  const Transcript transcript = ReadAll(Open(input, choice, SIZE_MAX));
  Require(transcript == ReadAll(Open(input, choice, 1 + choice / 64)),
          "rows do not depend on how the bytes arrive");
  if (!transcript.is_whole) return;
  Result<input::RowReader> resumed = Open(input, choice, SIZE_MAX);
  Require(resumed->SkipTo(transcript.end, [](const input::InputRow&) {}).ok(),
          "a position is found again");
}

Seeds Dumps() {
  const std::string row = R"({"k":1,"ts":5,"v":{"k":"a"}})";
  const std::string source = R"(,"source":{"db":"d","table":"t"},"ts_ms":7})";
  const std::string update = R"({"op":"u","before":{"k":2,"v":{"k":"b"}},"after":)" + row + source;
  const std::string changes = update + "\nnull\n" + R"({"op":"d","before":)" + row + source + "\n" +
                              R"({"op":"t")" + source + "\n" + R"({"ts_ms":1})";
  const std::string kcat =
      R"({"topic":"t","partition":0,"offset":1,"ts":5,"key":"{\"k\":1}","payload":)";
  const std::string console = "CreateTime:5\tPartition:0\tOffset:1\tNO_HEADERS\t{\"k\":1}\t";
  Seeds seeds;
  for (const auto& [choice, dump] : std::vector<std::pair<unsigned, std::string>>{
           {0, kcat + R"("{\"k\":1}"})" + "\n" + kcat + "null}\n% Reached end of topic t\n"},
           {0, console + row + "\n" + console +
                   "null\x1C"
                   "LogAppendTime:6\ta\tb\n"},
           {1, R"({"k":1,"ts":5,"v":[{"w":1},"x"]})"},
           {1, "k,ts\na,5\n\x1C\x1CTitle\nTS;v;k\n6;[1];b\n"},
           {2, row + "\x1C" + R"({"ts":6,"v":"{\"k\":{}}"})"},
           {3, "a\t5\t{\"k\":1}\n\x1Ck,ts,v\nb,6,\n"},
           {4 | kWithColons,
            "CreateTime:5:Epoch:NOT_PRESENT:a:b\nProcessed a total of 1 messages\n"},
           {5, changes},
           {5, kcat + R"("{\"schema\":{},\"payload\":{\"op\":\"d\"}}"})"},
           {6, console + R"({"schema":{},"payload":)" + update + "}\n" + console + "null"},
           {7, changes}}) {
    seeds.push_back(WithChoice(choice | kWithTime, dump));
    seeds.push_back(WithChoice(choice | kAllColumns, dump));
  }
  return seeds;
}

}  // namespace

const Target kMessages = {"messages", Run, Dumps};

}  // namespace weir::fuzz
