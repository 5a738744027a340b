#pragma once

// Java's strings, big numbers and times as text, and back.

#include <absl/time/civil_time.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir::flink {

// A surrogate without its partner gets three bytes like its neighbours, so nothing is lost, but the
// result is then not valid UTF-8.
std::string FromUtf16(std::u16string_view units);
std::optional<std::u16string> ToUtf16(std::string_view text);

// The content of a writeUTF(), or nullopt if it is malformed.
std::optional<std::string> FromModifiedUtf8(std::string_view bytes);

// Of at most 8 big-endian bytes.
std::int64_t SignedNumber(std::string_view bytes);

// About 2,400 digits. Longer numbers would be slow to print, and stay undecoded.
inline constexpr std::size_t kMaxBigNumberBytes = 1024;

// A big-endian two's complement number over ten to the power of `scale`, as BigDecimal prints it.
// The time grows with the square of the length. REQUIRES: !unscaled.empty()
std::string DecimalText(std::string_view unscaled, std::int32_t scale);

// The same with no exponent, as SQL prints it. REQUIRES: scale >= 0
std::string PlainDecimalText(std::string_view unscaled, std::int32_t scale);
std::string PlainDecimalText(std::int64_t unscaled, std::int32_t scale);

// Flink stores these three by their position here.
inline constexpr std::string_view kCommonBigNumbers("\0\1\12", 3);

struct BigDecimal {
  // In two's complement, and as few as will do.
  std::string UnscaledBytes() const;

  bool negative = false;
  std::string digits;  // Of the unscaled number, with no zeros in front.
  std::int32_t scale = 0;
};

std::optional<BigDecimal> ParseDecimal(std::string_view text);

// "13:05:09", and the fraction in three, six or nine digits unless it is zero.
std::string TimeText(int hour, int minute, int second, std::uint32_t nanos);
// "2013-01-31"
std::string DateText(std::int64_t year, int month, int day);
// "2013-01-31T13:05:09Z"
std::string InstantText(std::int64_t epoch_seconds, std::uint32_t nanos);

inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr std::uint32_t kNanosPerMilli = 1'000'000;

enum class TimeForm : std::uint8_t { kDate, kTime, kDateAndTime, kInstant };

// What a number counts since 1970 or since midnight. That of a date counts days.
struct Clock {
  TimeForm form;
  std::int64_t ticks_per_second = 1000;
};

// Or nullopt for a time of day that lies outside the day.
std::optional<std::string> TicksText(std::int64_t ticks, Clock clock, std::uint32_t more_nanos = 0);

struct CivilTime {
  // Rounded down, unless they overflow.
  std::optional<std::int64_t> Ticks(Clock clock) const;

  absl::CivilSecond second;  // A time of day lies on the first of January 1970.
  std::uint32_t nanos = 0;
};

// Takes a space for the T as well, as SQL writes it.
std::optional<CivilTime> ParseTime(std::string_view text, TimeForm form);

}  // namespace weir::flink
