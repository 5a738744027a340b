#include "tools/input/date_text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "tools/input/text.h"

namespace weir::input {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t kSecond = 1000;
constexpr std::int64_t kMinute = 60 * kSecond;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

constexpr bool IsLetter(char c) { return AsciiLower(c) >= 'a' && AsciiLower(c) <= 'z'; }

bool StartsWithIgnoringCase(std::string_view text, std::string_view prefix) {
  return std::ranges::equal(text.substr(0, prefix.size()), prefix, {}, AsciiLower, AsciiLower);
}

// REQUIRES: at most nine digits.
int ToInt(std::string_view digits) {
  int value = 0;
  for (const char c : digits) value = value * 10 + (c - '0');
  return value;
}

// Each method consumes one part of the text, and returns false if that part is malformed.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  std::optional<DateText> Scan() {
    if (TakeName(kWeekdays)) SkipGap(".,");
    if (!Date()) return std::nullopt;
    if (!rest_.empty() && !Take('Z') && !(SkipToClock() && Clock() && Zone())) return std::nullopt;
    return rest_.empty() ? std::optional(date_) : std::nullopt;
  }

 private:
  bool Take(char c) {
    if (rest_.empty() || AsciiLower(rest_[0]) != AsciiLower(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool TakeWord(std::string_view word) {
    if (!StartsWithIgnoringCase(rest_, word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool AtDigit() const { return !rest_.empty() && IsDigit(rest_[0]); }

  bool TakeSmallNumber(int& value, std::size_t least_digits = 1) {
    const std::string_view digits = TakeDigits(rest_);
    value = ToInt(digits.substr(0, 2));
    return digits.size() >= least_digits && digits.size() <= 2;
  }

  // The index of the name of which three or more letters follow.
  std::optional<int> TakeName(std::span<const std::string_view> names) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, IsLetter));
    for (std::size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
      if (StartsWithIgnoringCase(names[i], word) && TakeWord(word)) return static_cast<int>(i);
    }
    return std::nullopt;
  }

  // Skips spaces and `marks`. Recent systems put a no-break space before AM and PM.
  bool SkipGap(std::string_view marks = "") {
    const std::size_t before = rest_.size();
    while (!rest_.empty()) {
      if (rest_[0] == ' ' || marks.find(rest_[0]) != std::string_view::npos) {
        rest_.remove_prefix(1);
      } else if (!SkipPrefix(rest_, "\u00A0") && !SkipPrefix(rest_, "\u202F")) {
        break;
      }
    }
    return rest_.size() < before;
  }

  bool MonthName() {
    const std::optional<int> index = TakeName(kMonths);
    if (!index) return false;
    date_.month = *index + 1;
    SkipGap("-/.,");
    return true;
  }

  void SkipOrdinalSuffix() {
    for (const std::string_view suffix : {"st", "nd", "rd", "th"}) {
      if (TakeWord(suffix)) return;
    }
  }

  bool Year() {
    const std::string_view digits = TakeDigits(rest_);
    date_.year = ToInt(digits.substr(0, 4));
    if (digits.size() == 2) date_.year += date_.year < 69 ? 2000 : 1900;  // As in POSIX.
    return digits.size() == 2 || digits.size() == 4;
  }

  bool Date() {
    if (!AtDigit()) return MonthNameFirst();
    const std::string_view digits = TakeDigits(rest_);
    if (digits.size() <= 2) return AfterDay(ToInt(digits));
    date_.year = ToInt(digits.substr(0, 4));
    if (digits.size() == 4) return AfterYear();
    if (digits.size() < 8) return false;
    date_.month = ToInt(digits.substr(4, 2));
    date_.day = ToInt(digits.substr(6, 2));
    rest_ = {digits.data() + 8, digits.size() - 8 + rest_.size()};
    return digits.size() == 8 || digits.size() == 12 || digits.size() == 14;
  }

  // March 5, 2024
  bool MonthNameFirst() {
    if (!MonthName() || !TakeSmallNumber(date_.day)) return false;
    SkipOrdinalSuffix();
    return SkipGap("-/,") && Year();
  }

  // 5 Mar 2024, 05.03.2024, 3/5/24
  bool AfterDay(int day) {
    date_.day = day;
    const bool has_point = rest_.starts_with('.');
    SkipOrdinalSuffix();
    SkipGap("-/.");
    if (MonthName()) return Year();
    date_.order = has_point ? DateText::Order::kLikely : DateText::Order::kUnknown;
    return TakeSmallNumber(date_.month) && SkipGap("-/.") && Year();
  }

  // 2024-03-05, 2024/3/5, 2024-Mar-05, 2024-03, 2024-065, 2024-W10-2
  bool AfterYear() {
    const bool has_dash = Take('-');
    if (Take('W')) return WeekDate();
    if (!has_dash && !SkipGap("/.")) return false;
    if (!AtDigit()) return MonthName() && TakeSmallNumber(date_.day);
    const std::string_view digits = TakeDigits(rest_);
    if (has_dash && digits.size() == 3) return DayOfYear(ToInt(digits));
    if (digits.empty() || digits.size() > 2) return false;
    date_.month = ToInt(digits);
    date_.day = 1;
    if (rest_.empty()) return has_dash && digits.size() == 2;
    return (Take('-') || Take('/') || Take('.')) && TakeSmallNumber(date_.day);
  }

  bool DayOfYear(int day) {
    const chrono::year year(date_.year);
    SetDay(chrono::sys_days(year / 1 / 1) + chrono::days(day - 1));
    return chrono::year(date_.year) == year;
  }

  bool WeekDate() {
    const std::string_view digits = TakeDigits(rest_);
    if (digits.size() != 2 && digits.size() != 3) return false;
    int weekday = digits.size() == 3 ? ToInt(digits.substr(2)) : 1;
    if (digits.size() == 2 && Take('-') && !TakeSmallNumber(weekday)) return false;
    // A week belongs to the year of its Thursday.
    const chrono::year year(date_.year);
    const chrono::sys_days thursday = chrono::sys_days(year / 1 / chrono::Thursday[1]) +
                                      chrono::weeks(ToInt(digits.substr(0, 2)) - 1);
    SetDay(thursday + chrono::days(weekday - 4));
    return weekday >= 1 && weekday <= 7 && chrono::year_month_day(thursday).year() == year;
  }

  void SetDay(chrono::year_month_day day) {
    date_.year = static_cast<int>(day.year());
    date_.month = static_cast<int>(static_cast<unsigned>(day.month()));
    date_.day = static_cast<int>(static_cast<unsigned>(day.day()));
  }

  bool SkipToClock() {
    if (Take('T')) return true;
    SkipGap(",:_");
    if (TakeWord("at")) SkipGap();
    return AtDigit();
  }

  bool Clock() {
    const std::string_view digits = TakeDigits(rest_);
    const std::size_t count = digits.size();
    if (count != 1 && count != 2 && count != 4 && count != 6) return false;
    int hour = ToInt(digits.substr(0, 2));
    int minute = count >= 4 ? ToInt(digits.substr(2, 2)) : 0;
    int second = count == 6 ? ToInt(digits.substr(4)) : 0;
    bool has_seconds = count == 6;
    if (count <= 2 && Take(':')) {
      if (!TakeSmallNumber(minute, 2)) return false;
      has_seconds = Take(':');
      if (has_seconds && !TakeSmallNumber(second, 2)) return false;
    }
    int millisecond = 0;
    if (has_seconds && (Take('.') || Take(','))) {
      constexpr std::size_t kNanosecondDigits = 9;
      const std::string_view fraction = TakeDigits(rest_).substr(0, kNanosecondDigits);
      if (fraction.empty()) return false;
      int nanosecond = ToInt(fraction);
      for (std::size_t i = fraction.size(); i < kNanosecondDigits; ++i) nanosecond *= 10;
      millisecond = nanosecond / Instant::kNanosecondsPerMillisecond;
      date_.nanoseconds = nanosecond % Instant::kNanosecondsPerMillisecond;
    }
    if (!HalfOfDay(hour)) return false;
    date_.milliseconds = hour * kHour + minute * kMinute + second * kSecond + millisecond;
    // ISO 8601 allows 24:00:00 and leap seconds.
    return minute < 60 && second <= 60 && (hour < 24 || date_.milliseconds == kDay);
  }

  bool HalfOfDay(int& hour) {
    if (rest_.size() < 2) return true;
    SkipGap();
    const bool is_pm = TakeWord("pm") || TakeWord("p.m.");
    if (!is_pm && !TakeWord("am") && !TakeWord("a.m.")) return true;
    if (hour > 12) return false;
    hour = hour % 12 + (is_pm ? 12 : 0);
    return true;
  }

  bool Zone() {
    if (rest_.empty() || Take('Z')) return SkipZoneName();
    SkipGap();
    const bool is_named = Take('Z') || TakeWord("utc") || TakeWord("gmt");
    const bool is_behind = Take('-') || SkipPrefix(rest_, "\u2212");
    if (!is_behind && !Take('+')) return is_named;
    const std::string_view digits = TakeDigits(rest_);
    if (digits.empty() || digits.size() == 3 || digits.size() > 4) return false;
    const int hours = ToInt(digits.substr(0, 2));
    int minutes = digits.size() == 4 ? ToInt(digits.substr(2)) : 0;
    if (digits.size() <= 2 && Take(':') && !TakeSmallNumber(minutes, 2)) return false;
    date_.milliseconds += (is_behind ? 1 : -1) * (hours * kHour + minutes * kMinute);
    return hours < 24 && minutes < 60 && SkipZoneName();
  }

  // After an offset a name adds nothing: +01:00[Europe/Paris], +0100 CET.
  bool SkipZoneName() {
    if (rest_.empty()) return true;
    const bool is_abbreviation =
        SkipGap() && rest_.size() >= 3 && rest_.size() <= 5 && std::ranges::all_of(rest_, IsLetter);
    const bool is_name = is_abbreviation || (rest_.starts_with('[') && rest_.ends_with(']'));
    rest_ = {};
    return is_name;
  }

  std::string_view rest_;
  DateText date_;
};

}  // namespace

std::optional<Instant> DateText::ToInstant() const {
  const chrono::year_month_day date = chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return Instant{chrono::sys_days(date).time_since_epoch().count() * kDay + milliseconds,
                 nanoseconds};
}

std::optional<DateText> ReadDateText(std::string_view text) { return DateScanner(text).Scan(); }

}  // namespace weir::input
