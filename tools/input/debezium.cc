// A change event is {"before": ROW, "after": ROW, "source": {...}, "op": "u", "ts_ms": ...}. It may
// be the payload of a schema wrapper, and either may be the payload of a message.

#include "tools/input/debezium.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/error.h"
#include "tools/input/json_fields.h"
#include "tools/input/kafka.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

constexpr std::array<std::string_view, 6> kEventFields = {"op",    "ts_ms",  "ts_us",
                                                          "ts_ns", "source", "transaction"};
constexpr std::array<std::string_view, 5> kMessageFields = {"topic", "partition", "offset", "ts",
                                                            "key"};

// All events of a table agree in these. The source's name is that of its server.
constexpr std::array<std::string_view, 6> kTableFields = {
    "topic", "source.name", "source.db", "source.schema", "source.table", "source.collection"};

bool Contains(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

struct Fields {
  std::string_view operator[](std::string_view name) const {
    const std::optional<std::size_t> column = names->FindExact(name);
    return column && *column < values.size() ? values[*column] : std::string_view();
  }
  bool Has(std::string_view name) const { return !IsMissing((*this)[name]); }

  const Columns* names = nullptr;
  std::span<const std::string_view> values;
};

Result<Fields> Open(std::string_view text, std::string_view name, JsonObject& object) {
  if (const Status read = object.values.ReadValue(text); !read.ok()) {
    return read.WithContext("field " + Quote(name));
  }
  return Fields{&object.names, object.values.fields()};
}

// Heartbeats, the bounds of transactions and changes of schemas have topics of their own, but a
// consumer of several topics gets them too.
bool IsAboutNoRow(const Fields& event) {
  const auto count = std::ranges::count_if(event.values, std::not_fn(IsMissing));
  return event.Has("ddl") || event.Has("tableChanges") ||
         (event.Has("status") && event.Has("event_count")) || (count == 1 && event.Has("ts_ms"));
}

class DebeziumParser final : public RowParser {
 public:
  DebeziumParser(RowParser& lines, const Columns& line_columns, const RowReaderOptions& options,
                 Columns& columns, ParserNotes& notes)
      : lines_(lines),
        line_{&line_columns},
        options_(options),
        columns_(columns),
        row_(columns),
        notes_(notes) {
    for (const std::string& name : options.key_columns) NoteIfOutsideRow(name);
    if (options.time_column) NoteIfOutsideRow(*options.time_column);
  }

  Result<Record> Next(ReadBuffer& text, InputRow& row) override {
    if (std::exchange(gave_former_row_, false)) return Give("after", Change::kWrite, row);
    while (true) {
      WEIR_ASSIGN_OR_RETURN(const Record record, lines_.Next(text, row));
      if (record != Record::kRow) return record;
      line_.values = row.fields;
      WEIR_ASSIGN_OR_RETURN(const bool is_change, Unwrap());
      if (is_change) return ReadChange(row);
      ++notes_.skipped_lines;
    }
  }

 private:
  // A named column that a field around the row provides, unless the rows have one of that name.
  struct OuterColumn {
    std::string name;
    bool is_in_rows = false;
    std::unique_ptr<JsonObject> parent = std::make_unique<JsonObject>();
  };

  void NoteIfOutsideRow(const std::string& name) {
    const std::string_view first = std::string_view(name).substr(0, name.find('.'));
    const bool is_known = std::ranges::count(outer_columns_, name, &OuterColumn::name) > 0;
    if (!is_known && (Contains(kEventFields, first) || Contains(kMessageFields, first))) {
      outer_columns_.push_back({name});
    }
  }

  // Finds the event of the line, and returns whether it changes rows.
  Result<bool> Unwrap() {
    WEIR_RETURN_IF_ERROR(CheckDecoded(*line_.names, line_.values));
    event_ = line_;
    for (JsonObject& payload : payloads_) {
      if (event_.Has("op") || !event_.Has(kPayload)) break;
      if (IsBlankOrNull(event_[kPayload])) return false;
      WEIR_ASSIGN_OR_RETURN(event_, Open(event_[kPayload], kPayload, payload));
    }
    if (event_.Has("op")) return event_["op"] != "m" && event_["op"] != "n";
    if (IsAboutNoRow(event_)) return false;
    return Error(kInvalid,
                 "this is no change event of Debezium, as it has no 'op'; rows that "
                 "ExtractNewRecordState has unwrapped need no --format");
  }

  Result<Record> ReadChange(InputRow& row) {
    const std::string_view op = event_["op"];
    WEIR_RETURN_IF_ERROR(CheckTable(op == "t"));
    if (op == "t") return Give("", Change::kTruncate, row);
    if (op == "d") return Give("before", Change::kDelete, row);
    if (op != "c" && op != "r" && op != "u") {
      return Error(kInvalid, "the op {} is none of c, r, u, d, t and m", Quote(op));
    }
    if (!IsJsonObject(event_["after"])) {
      return Error(kInvalid, "the event with op {} has no row in 'after'", Quote(op));
    }
    if (op != "u" || !IsJsonObject(event_["before"])) return Give("after", Change::kWrite, row);
    WEIR_RETURN_IF_ERROR(Give("before", Change::kWrite, row).status());
    gave_former_row_ = true;
    return Record::kFormerRow;
  }

  Result<Record> Give(std::string_view image, Change change, InputRow& row) {
    row_.Clear();
    if (!image.empty() && IsJsonObject(event_[image])) {
      if (const Status read = row_.ReadValue(event_[image]); !read.ok()) {
        return read.WithContext("field " + Quote(image));
      }
    }
    if (change == Change::kDelete) WEIR_RETURN_IF_ERROR(AddKeyOfMessage());
    // A time within a deleted row says when it was written, if the event has it at all.
    row.has_time = change == Change::kWrite;
    for (OuterColumn& column : outer_columns_) {
      // Any other part of the key, such as the message's, would narrow a truncate to no row.
      const bool is_of_one_row =
          Contains(options_.key_columns, column.name) && !Contains(kTableFields, column.name);
      if (change == Change::kTruncate && is_of_one_row) continue;
      WEIR_ASSIGN_OR_RETURN(const bool is_set, SetFromOutside(column));
      if (is_set && column.name == options_.time_column) row.has_time = true;
    }
    row.change = change;
    row.fields = row_.fields();
    return Record::kRow;
  }

  // It holds the primary key, also where the database does not log the deleted row.
  Status AddKeyOfMessage() {
    if (!IsJsonObject(line_["key"])) return {};
    WEIR_ASSIGN_OR_RETURN(Fields key, Open(line_["key"], "key", keys_[0]));
    if (key.Has("schema") && IsJsonObject(key[kPayload])) {
      WEIR_ASSIGN_OR_RETURN(key, Open(key[kPayload], "key", keys_[1]));
    }
    for (const std::string& named : options_.key_columns) {
      const Result<std::size_t> field = key.names->Find(named);
      if (!field.ok() || IsMissing(key.values[*field])) continue;
      const std::string& name = key.names->names()[*field];
      // A name that only resembles the row's, as MongoDB's id does _id, has other values.
      const bool is_column = columns_.FindExact(name) || !columns_.Find(name).ok();
      if (is_column && IsBlankOrNull(row_[name])) {
        WEIR_RETURN_IF_ERROR(row_.Set(name, key.values[*field]));
      }
    }
    return {};
  }

  Result<bool> SetFromOutside(OuterColumn& column) {
    const bool is_spelled_otherwise =
        !column.is_in_rows && !columns_.FindExact(column.name) && columns_.Find(column.name).ok();
    column.is_in_rows = column.is_in_rows || is_spelled_otherwise || !IsMissing(row_[column.name]);
    if (column.is_in_rows) return false;
    const std::string_view name = column.name;
    const std::string_view first = name.substr(0, name.find('.'));
    std::string_view value = Contains(kEventFields, first) ? event_[first] : line_[first];
    if (first != name) {
      if (!IsJsonObject(value)) return false;
      WEIR_ASSIGN_OR_RETURN(const Fields parent, Open(value, first, *column.parent));
      value = parent[name.substr(first.size() + 1)];
    }
    if (IsMissing(value)) return false;
    WEIR_RETURN_IF_ERROR(row_.Set(name, value));
    return true;
  }

  // The rows of tables that the key does not tell apart share their keys. That is meant for shards.
  Status CheckTable(bool is_truncated) {
    if (!IsJsonObject(event_["source"]) || Contains(options_.key_columns, "topic")) return {};
    WEIR_ASSIGN_OR_RETURN(const Fields source, Open(event_["source"], "source", source_));
    table_.clear();
    for (const std::string_view part :
         {"source.db", "source.schema", "source.table", "source.collection"}) {
      const std::string_view name = source[part.substr(part.find('.') + 1)];
      if (IsBlankOrNull(name) || Contains(options_.key_columns, part)) continue;
      table_.append(table_.empty() ? "" : ".").append(name);
    }
    if (!first_table_) first_table_ = table_;
    if (table_ != first_table_ && notes_.warning.empty()) {
      notes_.warning = fmt::format(
          "the rows of {} and {} share their keys; to keep them apart, add what differs to --key, "
          "as in --key source.table,id",
          Quote(*first_table_), Quote(table_));
    }
    if (!is_truncated || notes_.warning.empty()) return {};
    return Error(kInvalid, "one table is truncated, but {}", notes_.warning);
  }

  RowParser& lines_;
  Fields line_;
  Fields event_;
  const RowReaderOptions& options_;
  Columns& columns_;
  JsonFields row_;
  ParserNotes& notes_;
  std::vector<OuterColumn> outer_columns_;
  bool gave_former_row_ = false;

  std::array<JsonObject, 2> payloads_;  // Of the message and of the wrapper.
  std::array<JsonObject, 2> keys_;
  JsonObject source_;
  std::string table_;
  std::optional<std::string> first_table_;
};

}  // namespace

bool IsUnavailableValue(std::string_view field) {
  // For text, an array of text, and bytes in Base64.
  return field == "__debezium_unavailable_value" ||
         field == R"(["__debezium_unavailable_value"])" ||
         field == "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
}

bool AreFieldsOfDebezium(const Columns& columns) {
  return std::ranges::any_of(std::array{"", "payload."}, [&](const std::string& parent) {
    const auto has = [&](const char* name) { return columns.FindExact(parent + name).has_value(); };
    return has("op") && has("ts_ms") && (has("before") || has("after"));
  });
}

std::unique_ptr<RowParser> MakeDebeziumParser(RowParser& lines, const Columns& line_columns,
                                              const RowReaderOptions& options, Columns& columns,
                                              ParserNotes& notes) {
  return std::make_unique<DebeziumParser>(lines, line_columns, options, columns, notes);
}

}  // namespace weir::input
