#include "tools/inspect/flink/java_text.h"

#include <absl/time/civil_time.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "base/utf8.h"

namespace weir::flink {
namespace {

// The digits of the number's absolute value.
std::string MagnitudeDigits(std::string_view twos_complement, bool negative) {
  std::vector<std::uint8_t> digits = {0};  // Lowest first.
  const auto multiply_add = [&](unsigned factor, unsigned carry) {
    for (std::size_t i = 0; i < digits.size() || carry > 0; ++i) {
      if (i == digits.size()) digits.push_back(0);
      carry += digits[i] * factor;
      digits[i] = static_cast<std::uint8_t>(carry % 10);
      carry /= 10;
    }
  };
  for (const char c : twos_complement) multiply_add(256, (negative ? ~c : c) & 0xFF);
  if (negative) multiply_add(1, 1);
  return fmt::to_string(fmt::join(digits.rbegin(), digits.rend(), ""));
}

}  // namespace

std::string FromUtf16(std::u16string_view units) {
  std::string text;
  for (std::size_t i = 0; i < units.size(); ++i) {
    char32_t c = units[i];
    if (c >> 10 == 0xD800 >> 10 && i + 1 < units.size() && units[i + 1] >> 10 == 0xDC00 >> 10) {
      c = 0x10000 + ((c & 0x3FF) << 10 | (units[++i] & 0x3FF));
    }
    AppendUtf8(c, text);
  }
  return text;
}

std::optional<std::string> FromModifiedUtf8(std::string_view bytes) {
  std::u16string units;
  while (!bytes.empty()) {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    const auto ones = static_cast<std::size_t>(std::countl_one(lead));
    const std::size_t size = std::max<std::size_t>(ones, 1);
    if (ones == 1 || ones > 3 || size > bytes.size()) return std::nullopt;
    unsigned unit = lead & (0x7FU >> ones);
    for (const char c : bytes.substr(1, size - 1)) {
      if ((c & 0xC0) != 0x80) return std::nullopt;
      unit = unit << 6 | (c & 0x3F);
    }
    units += static_cast<char16_t>(unit);
    bytes.remove_prefix(size);
  }
  return FromUtf16(units);
}

std::string DecimalText(std::string_view unscaled, std::int32_t scale) {
  const bool negative = (unscaled[0] & 0x80) != 0;
  std::string text = MagnitudeDigits(unscaled, negative);
  const std::int64_t exponent = std::ssize(text) - 1 - scale;
  if (scale < 0 || exponent < -6) {
    if (text.size() > 1) text.insert(1, 1, '.');
    text += fmt::format("E{:+}", exponent);
  } else if (scale > 0) {
    if (exponent < 0) text.insert(0, -exponent, '0');
    text.insert(text.size() - scale, 1, '.');
  }
  return negative ? '-' + text : text;
}

std::string TimeText(int hour, int minute, int second, std::uint32_t nanos) {
  std::string text = fmt::format("{:02}:{:02}:{:02}", hour, minute, second);
  if (nanos == 0) return text;
  text += fmt::format(".{:09}", nanos);
  while (text.ends_with("000")) text.resize(text.size() - 3);
  return text;
}

std::string DateText(std::int64_t year, int month, int day) {
  return fmt::format("{:0{}}-{:02}-{:02}", year, year < 0 ? 5 : 4, month, day);
}

std::string InstantText(std::int64_t epoch_seconds, std::uint32_t nanos) {
  const absl::CivilSecond time = absl::CivilSecond(1970) + epoch_seconds;
  return DateText(time.year(), time.month(), time.day()) + 'T' +
         TimeText(time.hour(), time.minute(), time.second(), nanos) + 'Z';
}

}  // namespace weir::flink
