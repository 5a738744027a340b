#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/input/instant.h"

namespace weir::input {

// A date and time as it was written. The day and month have not been checked.
struct DateText {
  enum class Order {
    kCertain,
    kLikely,   // 05.03.2024: the countries that write points put the day first.
    kUnknown,  // 05/03/2024: `day` holds the first number and `month` the second.
  };

  int year = 0;
  int month = 0;
  int day = 0;
  Order order = Order::kCertain;
  std::int64_t milliseconds = 0;  // From that day's midnight in UTC. A zone may make it negative.
  std::int32_t nanoseconds = 0;   // Beyond the milliseconds.

  // Nullopt if the calendar has no such day.
  std::optional<Instant> ToInstant() const;
};

// REQUIRES: `text` is trimmed.
std::optional<DateText> ReadDateText(std::string_view text);

}  // namespace weir::input
