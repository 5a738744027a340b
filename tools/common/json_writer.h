#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace weir::tool {

// Builds one line of JSON, and places the commas:
//
//   json.BeginObject().Key("files").Number(3).Key("names").BeginArray().String("a").EndArray()
class JsonWriter {
 public:
  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }

  // Both take any bytes, as serializers/json_text.h describes.
  JsonWriter& Key(std::string_view name);
  JsonWriter& String(std::string_view text);

  JsonWriter& Number(std::integral auto number) { return Raw(std::to_string(number)); }
  JsonWriter& Number(double number);  // Null unless it is finite.
  JsonWriter& Bool(bool value) { return Raw(value ? "true" : "false"); }
  JsonWriter& Null() { return Raw("null"); }
  JsonWriter& Raw(std::string_view json);

  // What was written, with a line end. The writer is then empty again.
  std::string TakeLine();

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);

  std::string text_;
  bool after_value_ = false;
};

}  // namespace weir::tool
