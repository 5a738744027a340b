#include "tools/replay/row_codec.h"

#include <algorithm>

#include "tools/input/debezium.h"
#include "weir/serializer.h"

namespace weir::tool {
namespace {

// Removes the byte that comes before an optional's value, and returns whether a value follows.
bool TakePresence(std::string_view& bytes) {
  if (bytes.empty()) return false;
  const bool present = bytes.front() != 0;
  bytes.remove_prefix(1);
  return present;
}

bool Contains(std::span<const std::size_t> columns, std::size_t column) {
  return std::ranges::find(columns, column) != columns.end();
}

}  // namespace

Schema KeySchema(std::size_t columns) {
  std::string type = "tuple<string";
  for (std::size_t i = 1; i < columns; ++i) type += ",string";
  return {.type = type + ">"};
}

void EncodeKey(const input::InputRow& row, std::span<const std::size_t> columns, std::string& out) {
  out.clear();
  for (const std::size_t column : columns) AppendNestedString(row.fields[column], out);
}

std::vector<std::string> DecodeKey(std::string_view key) {
  std::vector<std::string> fields;
  std::string unescaped;
  while (const auto field = ReadNestedString(key, unescaped)) fields.emplace_back(*field);
  return fields;
}

std::vector<std::string> KeyNames(const input::RowReader& reader) {
  std::vector<std::string> names;
  for (const std::size_t column : reader.selected().key) {
    names.push_back(reader.columns().names()[column]);
  }
  return names;
}

RowCodec::RowCodec(const input::RowReader& reader)
    : names_(reader.columns().names()),
      key_columns_(reader.selected().key),
      optional_(reader.may_lack_fields()) {
  for (std::size_t column = 0; column < names_.size(); ++column) {
    if (Contains(key_columns_, column)) continue;
    value_fields_.push_back({column, reader.selected().IsContent(column)});
  }
}

Schema RowCodec::ValueSchema() const {
  std::vector<FieldType> fields;
  fields.reserve(value_fields_.size());
  for (const ValueField& field : value_fields_) {
    fields.push_back({names_[field.column], optional_ ? "optional<string>" : "string"});
  }
  return {.type = StructType(fields)};
}

std::string RowCodec::FieldPath(std::size_t column) const {
  const auto in_key = std::ranges::find(key_columns_, column);
  if (in_key == key_columns_.end()) return "value." + names_[column];
  return "key." + std::to_string(in_key - key_columns_.begin());
}

void RowCodec::EncodeValue(const input::InputRow& row, std::string& out) const {
  if (EncodePlainValue(row, out)) return;
  out.clear();
  for (const ValueField& field : value_fields_) {
    const std::string_view text = row.fields[field.column];
    if (optional_) {
      Encode(!input::IsMissing(text), out);
      if (input::IsMissing(text)) continue;
    }
    AppendNestedString(text, out);
  }
}

// Rows have many short fields, for which growing `out` only once halves the work.
bool RowCodec::EncodePlainValue(const input::InputRow& row, std::string& out) const {
  std::size_t most = 2 * value_fields_.size();
  for (const ValueField& field : value_fields_) most += row.fields[field.column].size();
  out.resize(most);
  char* at = out.data();
  for (const ValueField& field : value_fields_) {
    const std::string_view text = row.fields[field.column];
    if (optional_) {
      *at++ = static_cast<char>(!input::IsMissing(text));
      if (input::IsMissing(text)) continue;
    }
    for (const char c : text) {
      if (static_cast<unsigned char>(c) <= 1) return false;
      *at++ = c;
    }
    *at++ = '\0';
  }
  out.resize(at - out.data());
  return true;
}

std::string RowCodec::FieldsAddedSince(const RowCodec& earlier) const {
  std::string fields;
  for (std::size_t i = earlier.value_fields_.size(); i < value_fields_.size(); ++i) {
    optional_ ? Encode(false, fields) : AppendNestedString("", fields);
  }
  return fields;
}

bool RowCodec::all_is_content() const {
  return std::ranges::all_of(value_fields_, &ValueField::is_content);
}

std::string_view RowCodec::TakeField(std::string_view& value) const {
  const std::string_view before = value;
  if ((!optional_ || TakePresence(value)) && !SkipNestedString(value)) value = {};
  return before.substr(0, before.size() - value.size());
}

std::string_view RowCodec::TextOf(std::string_view field, std::string& unescaped) const {
  if (optional_ && !TakePresence(field)) return {};
  return ReadNestedString(field, unescaped).value_or("");
}

bool RowCodec::SameContent(std::string_view a, std::string_view b) const {
  for (const ValueField& field : value_fields_) {
    const std::string_view in_a = TakeField(a);
    const std::string_view in_b = TakeField(b);
    if (field.is_content) {
      if (in_a != in_b) return false;
    } else if (a == b) {
      break;  // As after the time column of a repeated row.
    }
  }
  return true;
}

std::size_t RowCodec::content_columns() const {
  return std::ranges::count_if(value_fields_, &ValueField::is_content);
}

void RowCodec::ForEachChange(std::string_view a, std::string_view b, ChangeVisitor visit) const {
  std::string unescaped_a;
  std::string unescaped_b;
  for (const ValueField& field : value_fields_) {
    const std::string_view in_a = TakeField(a);
    const std::string_view in_b = TakeField(b);
    if (in_a == in_b) continue;
    if (field.is_content) visit(field.column, TextOf(in_a, unescaped_a), TextOf(in_b, unescaped_b));
    if (a == b) break;
  }
}

std::string RowCodec::FillUnavailable(std::string_view partial, std::string_view stored) const {
  std::string unescaped;
  std::vector<std::string> unavailable;
  std::string_view rest = partial;
  for (const ValueField& field : value_fields_) {
    if (input::IsUnavailableValue(TextOf(TakeField(rest), unescaped))) {
      unavailable.push_back(names_[field.column] + '.');
    }
  }
  std::string filled;
  for (const ValueField& field : value_fields_) {
    const std::string_view given = TakeField(partial);
    const std::string_view kept = TakeField(stored);
    const std::string_view text = TextOf(given, unescaped);
    // An opened object is stored as its fields.
    const auto holds_it = [&](const std::string& object) {
      return names_[field.column].starts_with(object);
    };
    const bool keeps = input::IsMissing(text) ? std::ranges::any_of(unavailable, holds_it)
                                              : input::IsUnavailableValue(text);
    filled += keeps ? kept : given;
  }
  return filled;
}

RowCodec::Decoder::Decoder(const RowCodec& codec)
    : codec_(codec), fields_(codec.names_.size()), unescaped_(codec.names_.size()) {}

std::span<const std::string_view> RowCodec::Decoder::Decode(std::string_view key,
                                                            std::string_view value) {
  for (const std::size_t column : codec_.key_columns_) {
    fields_[column] = ReadNestedString(key, unescaped_[column]).value_or("");
  }
  for (const auto& [column, is_content] : codec_.value_fields_) {
    const bool present = !codec_.optional_ || TakePresence(value);
    fields_[column] = present ? ReadNestedString(value, unescaped_[column]).value_or("") : "";
  }
  return fields_;
}

}  // namespace weir::tool
