#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/input/instant.h"
#include "weir/status.h"

namespace weir::input {

enum class DateOrder { kDayFirst, kMonthFirst };

// Reads the times of one column. A time with no zone is UTC, and what is finer than a nanosecond is
// rounded down.
//
// What numbers mean, and whether the day comes first, is decided once: by the values that were
// observed, or else by the first value that shows it. A value that disagrees is an error.
class TimeParser {
 public:
  explicit TimeParser(std::optional<DateOrder> order = std::nullopt) : order_(order) {}

  // Takes a value as evidence. Malformed values are left for Parse to report.
  void Observe(std::string_view text);

  // Whether some date could be read either way, and none has shown which is meant.
  bool needs_date_order() const { return saw_ambiguous_date_ && !order_; }

  Result<Instant> Parse(std::string_view text);

 private:
  struct Decimal;

  void ObserveNumber(std::string_view text, const Decimal& number);
  Result<Instant> ParseNumber(std::string_view text, const Decimal& number);
  Result<Instant> ParseDate(std::string_view text);

  std::optional<DateOrder> order_;
  bool saw_ambiguous_date_ = false;

  bool saw_number_ = false;
  bool saw_only_zeros_ = true;  // They show no unit, and stand for no time in many streams.
  bool numbers_are_settled_ = false;
  bool numbers_are_dates_ = false;   // 20240305
  bool numbers_are_serials_ = true;  // 45356.5, a spreadsheet's count of days
  int unit_ = 0;                     // Numbers count 1000^-unit_ seconds.
  bool unit_is_evident_ = false;     // A number was a recent time in that unit.

  // Neighbouring rows often share their time.
  std::string last_text_;
  Instant last_time_;
};

}  // namespace weir::input
