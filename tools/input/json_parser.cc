#include <simdjson.h>

#include "base/error.h"
#include "tools/input/line_reader.h"
#include "tools/input/row_parser.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

namespace json = simdjson::ondemand;

static_assert(ReadBuffer::kPadding >= simdjson::SIMDJSON_PADDING);

Status Check(simdjson::error_code code) {
  if (code == simdjson::SUCCESS) [[likely]] {
    return {};
  }
  return Error(StatusCode::kInvalidArgument, "the line is not one whole JSON object: {}",
               simdjson::error_message(code));
}

// Numbers are never converted, so they keep their spelling and may have any size. NaN and Infinity
// are not JSON, but Python writes them.
Status CheckScalar(std::string_view token) {
  if (IsNumber(token)) return {};
  for (const std::string_view word : {"true", "false", "null", "NaN", "Infinity", "-Infinity"}) {
    if (token == word) return {};
  }
  return Error(StatusCode::kInvalidArgument, "{} is not a JSON value", Quote(token));
}

class JsonParser final : public RowParser {
 public:
  JsonParser(const Layout& layout, Columns& columns)
      : columns_(columns), line_(layout.lines_before_rows) {}

  Result<Record> Next(ReadBuffer& text, InputRow& row) override {
    do {
      row.line = ++line_;
      WEIR_ASSIGN_OR_RETURN(const bool found, ReadLine(text, kMaxRowBytes, row.text));
      if (!found) return Record::kEnd;
      SkipPrefix(row.text, kByteOrderMark);  // Left by joining files.
      row.text = Trim(row.text);
    } while (row.text.empty());

    WEIR_RETURN_IF_ERROR(ReadObject(row.text));
    row.fields = fields_;
    return Record::kRow;
  }

 private:
  Status ReadObject(std::string_view line) {
    if (!line.starts_with('{') || !line.ends_with('}')) {
      return Error(StatusCode::kInvalidArgument, "the line is not one whole JSON object: {}",
                   Quote(line));
    }
    const std::size_t readable = line.size() + ReadBuffer::kPadding;
    WEIR_RETURN_IF_ERROR(Check(parser_.iterate(line.data(), line.size(), readable).get(document_)));
    json::object object;
    WEIR_RETURN_IF_ERROR(Check(document_.get_object().get(object)));

    fields_.assign(columns_.size(), {});
    std::size_t likely_column = 0;
    for (auto field : object) {
      std::string_view name;
      WEIR_RETURN_IF_ERROR(Check(field.unescaped_key().get(name)));
      WEIR_ASSIGN_OR_RETURN(const std::size_t column, ColumnOf(name, likely_column));
      if (!IsMissing(fields_[column])) {
        return Error(StatusCode::kInvalidArgument, "field {} appears twice", Quote(name));
      }
      WEIR_RETURN_IF_ERROR(ReadValue(field.value(), /*depth=*/1, fields_[column]));
      likely_column = column + 1;
    }
    if (document_.current_location().error() == simdjson::SUCCESS) {
      return Error(StatusCode::kInvalidArgument, "the line goes on after its JSON object");
    }
    return {};
  }

  Result<std::size_t> ColumnOf(std::string_view name, std::size_t likely) {
    if (likely < columns_.size() && columns_.names()[likely] == name) return likely;
    if (const std::optional<std::size_t> known = columns_.FindExact(name)) return *known;
    if (columns_.size() == kMaxColumns) return TooManyColumns();
    if (name.size() > kMaxJsonNameBytes) {
      return Error(StatusCode::kLimitExceeded, "the name {} is longer than the limit of {} bytes",
                   Quote(name), kMaxJsonNameBytes);
    }
    columns_.Add(std::string(name));
    fields_.emplace_back();
    return columns_.size() - 1;
  }

  // A string yields its content, and any other value its JSON text.
  Status ReadValue(simdjson::simdjson_result<json::value> found, int depth,
                   std::string_view& text) {
    json::value value;
    WEIR_RETURN_IF_ERROR(Check(std::move(found).get(value)));
    const std::string_view token = value.raw_json_token();
    if (token.starts_with('"')) return Check(value.get_string().get(text));
    if (!token.starts_with('{') && !token.starts_with('[')) {
      text = Trim(token);
      return CheckScalar(text);
    }
    WEIR_RETURN_IF_ERROR(CheckChildren(value, token.starts_with('['), depth + 1));
    const char* end = nullptr;
    WEIR_RETURN_IF_ERROR(Check(document_.current_location().get(end)));
    text = Trim({token.data(), end});
    return {};
  }

  // simdjson checks only what is visited.
  Status CheckChildren(json::value& parent, bool is_array, int depth) {
    if (depth > kMaxJsonDepth) {
      return Error(StatusCode::kLimitExceeded, "values nest deeper than the limit of {}",
                   kMaxJsonDepth);
    }
    std::string_view ignored;
    if (is_array) {
      json::array array;
      WEIR_RETURN_IF_ERROR(Check(parent.get_array().get(array)));
      for (auto element : array) WEIR_RETURN_IF_ERROR(ReadValue(element, depth, ignored));
      return {};
    }
    json::object object;
    WEIR_RETURN_IF_ERROR(Check(parent.get_object().get(object)));
    for (auto field : object) {
      WEIR_RETURN_IF_ERROR(Check(field.unescaped_key().get(ignored)));
      WEIR_RETURN_IF_ERROR(ReadValue(field.value(), depth, ignored));
    }
    return {};
  }

  Columns& columns_;
  std::uint64_t line_;
  json::parser parser_;
  json::document document_;
  std::vector<std::string_view> fields_;
};

}  // namespace

std::unique_ptr<RowParser> MakeJsonParser(const Layout& layout, Columns& columns) {
  return std::make_unique<JsonParser>(layout, columns);
}

}  // namespace weir::input
