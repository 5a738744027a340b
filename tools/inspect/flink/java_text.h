#pragma once

// Java's strings, big numbers and times as text.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir::flink {

// A surrogate without its partner gets three bytes like its neighbours, so nothing is lost, but the
// result is then not valid UTF-8.
std::string FromUtf16(std::u16string_view units);

// The content of a writeUTF(), or nullopt if it is malformed.
std::optional<std::string> FromModifiedUtf8(std::string_view bytes);

// A big-endian two's complement number over ten to the power of `scale`, as BigDecimal prints it.
// The time grows with the square of the length. REQUIRES: !unscaled.empty()
std::string DecimalText(std::string_view unscaled, std::int32_t scale);

// "13:05:09", and the fraction in three, six or nine digits unless it is zero.
std::string TimeText(int hour, int minute, int second, std::uint32_t nanos);
// "2013-01-31"
std::string DateText(std::int64_t year, int month, int day);
// "2013-01-31T13:05:09Z"
std::string InstantText(std::int64_t epoch_seconds, std::uint32_t nanos);

}  // namespace weir::flink
