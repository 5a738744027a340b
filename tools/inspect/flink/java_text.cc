#include "tools/inspect/flink/java_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <vector>

#include "base/coding.h"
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

// Takes a text apart from the front. The first mismatch stays.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool MatchedAll() const { return ok_ && rest_.empty(); }

  bool Take(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_[0]) != std::string_view::npos;
    if (found) rest_.remove_prefix(1);
    return found;
  }
  void Expect(std::string_view any_of) { ok_ = Take(any_of) && ok_; }

  bool TakeMinus() { return !Take("+") && Take("-"); }

  std::string_view Digits(std::size_t least, std::size_t most) {
    const std::string_view digits =
        rest_.substr(0, std::min(most, rest_.find_first_not_of("0123456789")));
    ok_ = ok_ && digits.size() >= least;
    rest_.remove_prefix(digits.size());
    return digits;
  }

  std::int64_t Number(std::size_t least, std::size_t most) {
    const std::string_view digits = Digits(least, most);
    std::int64_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
  }

  std::int64_t TwoDigitsAfter(std::string_view separator) {
    Expect(separator);
    return Number(2, 2);
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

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

std::optional<std::u16string> ToUtf16(std::string_view text) {
  std::u16string units;
  while (!text.empty()) {
    std::optional<CodePoint> next = FirstCodePoint(text);
    if (!next && text.size() >= 3 && text[0] == '\xED') {
      next = {static_cast<char32_t>(0xD000 | (text[1] & 0x3F) << 6 | (text[2] & 0x3F)), 3};
    }
    if (!next) return std::nullopt;
    const char32_t c = next->value;
    if (c > 0xFFFF) units += static_cast<char16_t>(0xD800 | (c - 0x10000) >> 10);
    units += static_cast<char16_t>(c > 0xFFFF ? 0xDC00 | (c & 0x3FF) : c);
    text.remove_prefix(next->bytes);
  }
  return units;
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

std::int64_t SignedNumber(std::string_view bytes) {
  std::uint64_t bits = !bytes.empty() && (bytes[0] & 0x80) != 0 ? UINT64_MAX : 0;
  for (const char c : bytes) bits = bits << 8 | static_cast<unsigned char>(c);
  return static_cast<std::int64_t>(bits);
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

std::string PlainDecimalText(std::string_view unscaled, std::int32_t scale) {
  const bool negative = (unscaled[0] & 0x80) != 0;
  std::string text = fmt::format("{:0>{}}", MagnitudeDigits(unscaled, negative), scale + 1);
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return negative ? '-' + text : text;
}

std::string PlainDecimalText(std::int64_t unscaled, std::int32_t scale) {
  std::string bytes;
  AppendBigEndian(static_cast<std::uint64_t>(unscaled), bytes);
  return PlainDecimalText(bytes, scale);
}

std::string BigDecimal::UnscaledBytes() const {
  std::string bytes(digits.size() / 2 + 1, '\0');  // Lowest first, with room for the sign.
  for (const char digit : digits) {
    int carry = negative ? '0' - digit : digit - '0';
    for (char& byte : bytes) {
      carry += static_cast<unsigned char>(byte) * 10;
      byte = static_cast<char>(carry);
      carry >>= 8;
    }
  }
  const auto sign_of = [](char byte) { return (byte & 0x80) != 0 ? '\xFF' : '\0'; };
  while (bytes.size() > 1 && bytes.back() == sign_of(bytes[bytes.size() - 2])) bytes.pop_back();
  return {bytes.rbegin(), bytes.rend()};
}

std::optional<BigDecimal> ParseDecimal(std::string_view text) {
  constexpr std::size_t kMaxDigits = 10'000;
  Scanner in(text);
  BigDecimal number{.negative = in.TakeMinus(), .digits = std::string(in.Digits(1, kMaxDigits))};
  const std::string_view fraction = in.Take(".") ? in.Digits(1, kMaxDigits) : "";
  std::int64_t scale = std::ssize(fraction);
  if (in.Take("Ee")) scale += in.TakeMinus() ? in.Number(1, 10) : -in.Number(1, 10);
  number.digits += fraction;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  number.scale = static_cast<std::int32_t>(scale);
  return in.MatchedAll() && number.scale == scale ? std::optional(number) : std::nullopt;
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

std::optional<std::string> TicksText(std::int64_t ticks, Clock clock, std::uint32_t more_nanos) {
  if (clock.form == TimeForm::kDate) {
    const absl::CivilDay day = absl::CivilDay(1970) + ticks;
    return DateText(day.year(), day.month(), day.day());
  }
  const std::int64_t rate = clock.ticks_per_second;
  const std::int64_t back = ticks % rate < 0 ? 1 : 0;
  const std::int64_t seconds = ticks / rate - back;
  const std::int64_t nanos = (ticks % rate + back * rate) * (kNanosPerSecond / rate) + more_nanos;
  std::string text = InstantText(seconds, static_cast<std::uint32_t>(nanos));
  if (clock.form != TimeForm::kInstant) text.pop_back();
  if (clock.form != TimeForm::kTime) return text;
  constexpr std::string_view kFirstDay = "1970-01-01T";
  return text.starts_with(kFirstDay) ? std::optional(text.substr(kFirstDay.size())) : std::nullopt;
}

std::optional<std::int64_t> CivilTime::Ticks(Clock clock) const {
  if (clock.form == TimeForm::kDate) return absl::CivilDay(second) - absl::CivilDay(1970);
  const std::int64_t rate = clock.ticks_per_second;
  const std::int64_t seconds = second - absl::CivilSecond(1970);
  // Counted from the side of zero, so that the least one does not overflow on the way.
  const std::int64_t back = seconds < 0 ? 1 : 0;
  std::int64_t ticks = 0;
  if (__builtin_mul_overflow(seconds + back, rate, &ticks) ||
      __builtin_add_overflow(ticks, nanos / (kNanosPerSecond / rate) - back * rate, &ticks)) {
    return std::nullopt;
  }
  return ticks;
}

std::optional<CivilTime> ParseTime(std::string_view text, TimeForm form) {
  Scanner in(text);
  std::int64_t year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, nanos = 0;
  if (form != TimeForm::kTime) {
    year = in.TakeMinus() ? -in.Number(4, 10) : in.Number(4, 10);
    month = in.TwoDigitsAfter("-");
    day = in.TwoDigitsAfter("-");
  }
  if (form != TimeForm::kDate) {
    hour = form == TimeForm::kTime ? in.Number(2, 2) : in.TwoDigitsAfter("T ");
    minute = in.TwoDigitsAfter(":");
    second = in.TwoDigitsAfter(":");
    if (in.Take(".")) nanos = Scanner(fmt::format("{:0<9}", in.Digits(1, 9))).Number(9, 9);
  }
  if (form == TimeForm::kInstant) in.Expect("Z");
  const absl::CivilSecond time(year, month, day, hour, minute, second);
  const bool exists = std::abs(year) <= INT32_MAX && time.month() == month && time.day() == day &&
                      time.hour() == hour && time.minute() == minute && time.second() == second;
  if (!in.MatchedAll() || !exists) return std::nullopt;
  return CivilTime{time, static_cast<std::uint32_t>(nanos)};
}

}  // namespace weir::flink
