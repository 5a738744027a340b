#include "tools/input/json_fields.h"

#include <simdjson.h>

#include <array>

#include "base/error.h"
#include "serializers/json_text.h"
#include "tools/input/input_row.h"
#include "tools/input/read_buffer.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

namespace json = simdjson::ondemand;

static_assert(ReadBuffer::kPadding >= simdjson::SIMDJSON_PADDING);

// Numbers are never converted, so they keep their spelling and may have any size. NaN and Infinity
// are not JSON, but Python writes them.
Status CheckScalar(std::string_view token) {
  if (IsNumber(token)) return {};
  for (const std::string_view word : {"true", "false", "null", "NaN", "Infinity", "-Infinity"}) {
    if (token == word) return {};
  }
  return Error(StatusCode::kInvalidArgument, "{} is not a JSON value", Quote(token));
}

}  // namespace

class JsonFields::Parser {
 public:
  Parser(Columns& columns, std::vector<std::string_view>& fields)
      : columns_(columns), fields_(fields) {}

  // `noun` is what messages call the text.
  Status Read(std::string_view text, bool is_array, std::string_view noun) {
    noun_ = noun;
    if (!is_array && (!text.starts_with('{') || !text.ends_with('}'))) return NotWhole(Quote(text));
    const std::size_t readable = text.size() + ReadBuffer::kPadding;
    WEIR_RETURN_IF_ERROR(Check(parser_.iterate(text.data(), text.size(), readable).get(document_)));
    fields_.assign(columns_.size(), {});
    WEIR_RETURN_IF_ERROR(is_array ? ReadArray() : ReadObject());
    if (document_.current_location().error() != simdjson::SUCCESS) return {};
    return Error(StatusCode::kInvalidArgument, "the {} goes on after its JSON object", noun_);
  }

 private:
  Status NotWhole(std::string_view cause) const {
    return Error(StatusCode::kInvalidArgument, "the {} is not one whole JSON object: {}", noun_,
                 cause);
  }

  Status Check(simdjson::error_code code) const {
    if (code == simdjson::SUCCESS) [[likely]] {
      return {};
    }
    return NotWhole(simdjson::error_message(code));
  }

  Status ReadObject() {
    json::object object;
    WEIR_RETURN_IF_ERROR(Check(document_.get_object().get(object)));
    std::size_t column = 0;
    for (auto field : object) {
      std::string_view name;
      WEIR_RETURN_IF_ERROR(Check(field.unescaped_key().get(name)));
      WEIR_RETURN_IF_ERROR(MoveTo(name, column));
      if (!IsMissing(fields_[column])) {
        return Error(StatusCode::kInvalidArgument, "field {} appears twice", Quote(name));
      }
      WEIR_RETURN_IF_ERROR(ReadValue(field.value(), /*depth=*/1, fields_[column++]));
    }
    return {};
  }

  Status ReadArray() {
    json::array array;
    WEIR_RETURN_IF_ERROR(Check(document_.get_array().get(array)));
    std::size_t column = 0;
    std::size_t index = 0;
    for (auto element : array) {
      WEIR_RETURN_IF_ERROR(MoveTo(std::to_string(index++), column));
      WEIR_RETURN_IF_ERROR(ReadValue(element, /*depth=*/1, fields_[column++]));
    }
    return {};
  }

  // Fields mostly come in the order of their columns, so `column` is already the right one.
  Status MoveTo(std::string_view name, std::size_t& column) {
    if (column < columns_.size() && columns_.names()[column] == name) return {};
    WEIR_ASSIGN_OR_RETURN(column, columns_.FindOrAdd(name));
    fields_.resize(columns_.size());
    return {};
  }

  Status ReadValue(simdjson::simdjson_result<json::value> found, int depth,
                   std::string_view& text) {
    json::value value;
    WEIR_RETURN_IF_ERROR(Check(std::move(found).get(value)));
    const std::string_view token = value.raw_json_token();
    if (token.starts_with('"')) return Check(value.get_string().get(text));
    if (!token.starts_with('{') && !token.starts_with('[')) {
      text = Trim(token);
      if (text == NullField()) text = NullField();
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
  std::vector<std::string_view>& fields_;
  std::string_view noun_;
  json::parser parser_;
  json::document document_;
};

std::string_view NullField() {
  static constexpr std::array kText = {'n', 'u', 'l', 'l'};
  return {kText.data(), kText.size()};
}

bool StartsJsonObject(std::string_view text) {
  text = Trim(text);
  if (!SkipPrefix(text, "{")) return false;
  text = Trim(text);
  return text.starts_with('"') || text.starts_with('}');
}

bool IsJsonObject(std::string_view text) {
  return StartsJsonObject(text) && Trim(text).ends_with('}');
}

bool IsJsonArray(std::string_view text) {
  text = Trim(text);
  return text.starts_with('[') && text.ends_with(']');
}

void AppendJsonObject(const Columns& columns, std::span<const std::string_view> fields,
                      std::string& out) {
  out += '{';
  const std::size_t start = out.size();
  for (std::size_t column = 0; column < fields.size(); ++column) {
    if (IsMissing(fields[column])) continue;
    if (out.size() > start) out += ',';
    AppendJsonString(columns.names()[column], out);
    out += ':';
    if (IsNull(fields[column])) {
      out += fields[column];
    } else {
      AppendJsonString(fields[column], out);
    }
  }
  out += '}';
}

JsonFields::JsonFields(Columns& columns)
    : columns_(columns), parser_(std::make_unique<Parser>(columns, fields_)) {}

JsonFields::~JsonFields() = default;

Status JsonFields::ReadLine(std::string_view line) {
  return parser_->Read(line, /*is_array=*/false, "line");
}

Status JsonFields::ReadValue(std::string_view text) {
  text = Trim(text);
  copy_.assign(text).append(ReadBuffer::kPadding, ' ');
  return parser_->Read({copy_.data(), text.size()}, IsJsonArray(text), "value");
}

Status JsonFields::Set(std::string_view name, std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const std::size_t column, columns_.FindOrAdd(name));
  fields_.resize(columns_.size());
  fields_[column] = text;
  return {};
}

std::string_view JsonFields::operator[](std::string_view name) const {
  const std::optional<std::size_t> column = columns_.FindExact(name);
  return column && *column < fields_.size() ? fields_[*column] : std::string_view();
}

}  // namespace weir::input
