#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/input/columns.h"

namespace weir::input {

// The field that JSON's null yields. It reads "null", and only its address tells it from that
// string, as with a missing field and an empty one.
std::string_view NullField();
inline bool IsNull(std::string_view field) { return field.data() == NullField().data(); }

// These go by the ends of the text, and check nothing between them.
bool StartsJsonObject(std::string_view text);
bool IsJsonObject(std::string_view text);
bool IsJsonArray(std::string_view text);

// One object of strings and nulls, without the fields that are missing.
void AppendJsonObject(const Columns& columns, std::span<const std::string_view> fields,
                      std::string& out);

// Checks a JSON object and splits it into fields, for which it adds columns. A string yields its
// content, and any other value its JSON text. The elements of an array are called 0, 1, and so on.
class JsonFields {
 public:
  // `columns` must outlive this.
  explicit JsonFields(Columns& columns);
  ~JsonFields();

  // REQUIRES: ReadBuffer::kPadding bytes may be read past `line`, which outlives the fields.
  Status ReadLine(std::string_view line);

  // Any text, such as the value of another field. It may be an array.
  Status ReadValue(std::string_view text);

  // Makes every field missing.
  void Clear() { fields_.assign(columns_.size(), {}); }

  // Adds the column if it is new.
  Status Set(std::string_view name, std::string_view text);

  // These are valid until the next read.
  std::span<const std::string_view> fields() const { return fields_; }
  std::string_view operator[](std::string_view name) const;

 private:
  class Parser;

  Columns& columns_;
  std::vector<std::string_view> fields_;
  std::string copy_;
  std::unique_ptr<Parser> parser_;
};

// The same with columns of its own.
struct JsonObject {
  Columns names;
  JsonFields values{names};
};

}  // namespace weir::input
