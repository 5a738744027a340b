#include "tools/common/json_writer.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "serializers/json_text.h"

namespace weir::tool {

JsonWriter& JsonWriter::Key(std::string_view name) {
  std::string scratch;
  String(JsonKeyOf(name, scratch));
  text_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::String(std::string_view text) {
  Raw("");
  AppendJsonString(text, text_);
  return *this;
}

JsonWriter& JsonWriter::Number(double number) {
  return std::isfinite(number) ? Raw(fmt::to_string(number)) : Null();
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  if (std::exchange(after_value_, true)) text_ += ',';
  text_ += json;
  return *this;
}

std::string JsonWriter::TakeLine() {
  after_value_ = false;
  return std::exchange(text_, {}) + '\n';
}

JsonWriter& JsonWriter::Open(char bracket) {
  Raw({&bracket, 1});
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  text_ += bracket;
  after_value_ = true;
  return *this;
}

}  // namespace weir::tool
