#include "tools/input/time_parser.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "tools/input/date_text.h"
#include "tools/input/text.h"

namespace weir::input {

// Holds the nanoseconds of any year.
using Wide = __int128_t;

// digits * 10^exponent. A double would round the last digits of a long number.
struct TimeParser::Decimal {
  Wide digits = 0;
  int exponent = 0;
  bool is_negative = false;

  static std::optional<Decimal> Read(std::string_view text) {
    Decimal number = {.is_negative = SkipPrefix(text, "-")};
    if (!number.is_negative) SkipPrefix(text, "+");
    const std::string_view whole = TakeDigits(text);
    std::string_view fraction;
    // The comma of 1,500 may as well group thousands.
    if (SkipPrefix(text, ".") || (whole.size() > 3 && SkipPrefix(text, ","))) {
      fraction = TakeDigits(text);
    }
    if (whole.empty() && fraction.empty()) return std::nullopt;
    if (SkipPrefix(text, "e") || SkipPrefix(text, "E")) {
      const bool is_small = SkipPrefix(text, "-");
      if (!is_small) SkipPrefix(text, "+");
      const std::string_view power = TakeDigits(text);
      if (power.empty() || power.size() > 3) return std::nullopt;
      for (const char c : power) number.exponent = number.exponent * 10 + (c - '0');
      if (is_small) number.exponent = -number.exponent;
    }
    if (!text.empty()) return std::nullopt;
    for (const char c : whole) number.exponent += number.Append(c) ? 0 : 1;
    for (const char c : fraction) number.exponent -= number.Append(c) ? 1 : 0;
    return number;
  }

  bool Append(char digit) {
    if (digits >= kSaturated) return false;
    digits = digits * 10 + (digit - '0');
    return true;
  }

  // The size of the number times 10^shift, such that the signed result is rounded down. One of
  // kSaturated or more says only that it is large.
  Wide Magnitude(int shift) const {
    Wide value = digits;
    int power = exponent + shift;
    for (; power > 0 && value < kSaturated; --power) value *= 10;
    bool is_exact = true;
    for (; power < 0 && value > 0; ++power) {
      is_exact = is_exact && value % 10 == 0;
      value /= 10;
    }
    return is_negative && !is_exact ? value + 1 : value;
  }

  static constexpr Wide kSaturated = Wide{1} << 100;
};

namespace {

constexpr std::array<std::string_view, 4> kUnitNames = {"seconds", "milliseconds", "microseconds",
                                                        "nanoseconds"};

// As seconds this is the year 5138, and as milliseconds 1973.
constexpr Wide kMostSeconds = 100'000'000'000;

// The coarsest unit in which the number is below kMostSeconds.
int UnitOf(Wide magnitude) {
  int unit = 0;
  for (; magnitude >= kMostSeconds && unit < 3; magnitude /= 1000) ++unit;
  return unit;
}

// Whether the number, in its own unit, is a time from 2001 to 2096.
bool IsRecent(Wide magnitude) {
  for (int unit = UnitOf(magnitude); unit > 0; --unit) magnitude /= 1000;
  return magnitude >= 1'000'000'000 && magnitude < 4'000'000'000;
}

Instant InstantAt(Wide nanoseconds) {
  constexpr Wide kStep = Instant::kNanosecondsPerMillisecond;
  const Wide milliseconds = (nanoseconds < 0 ? nanoseconds - (kStep - 1) : nanoseconds) / kStep;
  return {static_cast<std::int64_t>(milliseconds),
          static_cast<std::int32_t>(nanoseconds - milliseconds * kStep)};
}

// A spreadsheet saves a number that is too wide for its cell with six digits, as in 1.70965E+12.
bool IsRoundedBySpreadsheet(std::string_view text) {
  return text.find("E+") <= std::string_view("1.70965").size();
}

bool IsDateInDigits(std::string_view text) {
  if (!text.starts_with("19") && !text.starts_with("20")) return false;
  const std::optional<DateText> date = ReadDateText(text);
  return date && date->ToInstant();
}

std::optional<DateOrder> OrderShownBy(const DateText& date) {
  if (date.day > 12 && date.day <= 31 && date.month <= 12) return DateOrder::kDayFirst;
  if (date.month > 12 && date.month <= 31 && date.day <= 12) return DateOrder::kMonthFirst;
  return std::nullopt;
}

}  // namespace

void TimeParser::Observe(std::string_view text) {
  text = Trim(text);
  if (const std::optional<Decimal> number = Decimal::Read(text)) {
    ObserveNumber(text, *number);
    return;
  }
  const std::optional<DateText> date = ReadDateText(text);
  if (order_ || !date || date->order == DateText::Order::kCertain) return;
  order_ = OrderShownBy(*date);
  if (date->order == DateText::Order::kUnknown) saw_ambiguous_date_ = true;
}

void TimeParser::ObserveNumber(std::string_view text, const Decimal& number) {
  if (numbers_are_settled_) return;
  const Wide magnitude = number.Magnitude(0);
  const bool is_date = IsDateInDigits(text);
  // A mistyped date among dates is an error on its line. It does not turn the others into seconds.
  if (!saw_number_) numbers_are_dates_ = is_date;
  saw_number_ = true;
  saw_only_zeros_ = saw_only_zeros_ && number.digits == 0;
  numbers_are_serials_ = numbers_are_serials_ && magnitude > 40'000 && magnitude < 50'000;
  if (!unit_is_evident_) unit_ = std::max(unit_, UnitOf(magnitude));
  unit_is_evident_ = unit_is_evident_ || IsRecent(magnitude);
}

Result<Instant> TimeParser::Parse(std::string_view text) {
  if (text == last_text_ && !text.empty()) return last_time_;
  const std::string_view trimmed = Trim(text);
  if (trimmed.empty()) return Error(StatusCode::kInvalidArgument, "the time is empty");
  const std::optional<Decimal> number = Decimal::Read(trimmed);
  WEIR_ASSIGN_OR_RETURN(last_time_, number ? ParseNumber(trimmed, *number) : ParseDate(trimmed));
  last_text_ = text;
  return last_time_;
}

Result<Instant> TimeParser::ParseNumber(std::string_view text, const Decimal& number) {
  if (saw_only_zeros_) ObserveNumber(text, number);
  numbers_are_settled_ = !saw_only_zeros_;
  if (numbers_are_dates_) return ParseDate(text);
  if (numbers_are_serials_) {
    return Error(StatusCode::kInvalidArgument,
                 "{} looks like a spreadsheet's count of days, not epoch seconds; format the "
                 "column as a date before saving it",
                 Quote(text));
  }
  const Wide nanoseconds = number.Magnitude(9 - 3 * unit_);
  const Wide magnitude = number.Magnitude(0);
  const bool is_too_large = nanoseconds >= kMostSeconds * 1'000'000'000;
  if (const int unit = UnitOf(magnitude); unit != unit_ && IsRecent(magnitude)) {
    return Error(StatusCode::kInvalidArgument, "{} looks like epoch {}, but the column holds {}",
                 Quote(text), kUnitNames[unit], kUnitNames[unit_]);
  }
  if (IsRoundedBySpreadsheet(text) && IsRecent(magnitude)) {
    return Error(StatusCode::kInvalidArgument,
                 "{} has lost its last digits to a spreadsheet; format the column as whole numbers "
                 "before saving it",
                 Quote(text));
  }
  if (is_too_large) {
    return Error(StatusCode::kInvalidArgument, "{} is too large for a time in epoch {}",
                 Quote(text), kUnitNames[unit_]);
  }
  return InstantAt(number.is_negative ? -nanoseconds : nanoseconds);
}

Result<Instant> TimeParser::ParseDate(std::string_view text) {
  std::optional<DateText> date = ReadDateText(text);
  if (!date) {
    return Error(StatusCode::kInvalidArgument,
                 "{} is not a time; write it like 2024-03-05T14:05:00+01:00, or as epoch seconds "
                 "or milliseconds",
                 Quote(text));
  }
  const bool needs_order = date->order != DateText::Order::kCertain && date->day != date->month;
  if (needs_order) {
    if (!order_) order_ = OrderShownBy(*date);
    if (!order_ && date->order == DateText::Order::kLikely) order_ = DateOrder::kDayFirst;
    if (!order_ && date->day <= 12) {
      return Error(StatusCode::kInvalidArgument,
                   "{} could have the day or the month first; say which with --date-order dmy|mdy",
                   Quote(text));
    }
    if (order_ == DateOrder::kMonthFirst) std::swap(date->day, date->month);
  }
  if (const std::optional<Instant> time = date->ToInstant()) return *time;
  if (needs_order && OrderShownBy(*date) == DateOrder::kMonthFirst) {
    return Error(StatusCode::kInvalidArgument,
                 "{} does not have the {} first, as the column does (see --date-order dmy|mdy)",
                 Quote(text), order_ == DateOrder::kDayFirst ? "day" : "month");
  }
  return Error(StatusCode::kInvalidArgument, "{} is not a day of the calendar", Quote(text));
}

}  // namespace weir::input
