#include "commands/helpers.h"

#include <array>
#include <charconv>

#include "serializers/decimal.h"

namespace weir::test {
namespace {

std::string AsDouble(std::string_view number) {
  double value = 0;
  std::from_chars(number.begin(), number.end(), value);
  if (value == 0) return number.starts_with('-') ? "-0" : "0";
  std::array<char, 32> buffer;
  const std::string shortest(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr);
  const std::string plain = Decimal::Parse(shortest).value().PlainText().value();
  return plain.ends_with(std::string(16, '0')) || plain.size() > 40 ? shortest : plain;
}

}  // namespace

std::string ThroughDoubles(std::string_view json) {
  std::string out;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size();) {
    std::size_t size = in_string && json[at] == '\\' ? 2 : 1;
    if (json[at] == '"') in_string = !in_string;
    if (!in_string &&
        (json[at] == '-' || std::isdigit(static_cast<unsigned char>(json[at])) != 0)) {
      size = json.find_first_of(",]}", at) - at;
      out += AsDouble(json.substr(at, size));
    } else {
      out += json.substr(at, size);
    }
    at += size;
  }
  return out;
}

}  // namespace weir::test
