#include "tools/inspect/query/time_condition.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <string>

namespace weir::query {
namespace {

using flink::TimeForm;

// "9:5" is "09:05:00".
std::optional<std::string> WholeTimeOfDay(const std::string& text) {
  static const RE2 kPattern(R"((\d\d?)(?::(\d\d?)(?::(\d\d?)(\.\d+)?)?)?)");
  std::string hour, minute, second, fraction;
  if (!RE2::FullMatch(text, kPattern, &hour, &minute, &second, &fraction)) return std::nullopt;
  return fmt::format("{:0>2}:{:0>2}:{:0>2}{}", hour, minute, second, fraction);
}

// "2013-2" is "2013-02-01". A longer number on its own is more likely milliseconds than a year.
std::optional<std::string> WholeDate(const std::string& text) {
  static const RE2 kYear(R"(\d{4})");
  static const RE2 kPattern(R"(([-+]?\d{4,})-(\d\d?)(?:-(\d\d?))?)");
  if (RE2::FullMatch(text, kYear)) return text + "-01-01";
  std::string year, month, day;
  if (!RE2::FullMatch(text, kPattern, &year, &month, &day)) return std::nullopt;
  return fmt::format("{}-{:0>2}-{:0>2}", year, month, day.empty() ? "1" : day);
}

// In seconds ahead of UTC.
std::optional<std::int64_t> ParseOffset(const std::string& text) {
  static const RE2 kPattern(R"(([-+])(0\d|1[0-8])(?::?([0-5]\d))?)");
  if (text == "Z") return 0;
  std::string sign, minutes;
  std::int64_t hours = 0;
  if (!RE2::FullMatch(text, kPattern, &sign, &hours, &minutes)) return std::nullopt;
  return (sign == "-" ? -60 : 60) * (hours * 60 + (minutes.empty() ? 0 : std::stoi(minutes)));
}

}  // namespace

TimeForm FormOfTime(std::string_view shown) {
  if (shown.ends_with('Z')) return TimeForm::kInstant;
  if (shown.find('T') != std::string_view::npos) return TimeForm::kDateAndTime;
  return shown.find(':') != std::string_view::npos ? TimeForm::kTime : TimeForm::kDate;
}

std::string_view AdviceOn(TimeForm form) {
  if (form == TimeForm::kTime) return "write a time of day such as 13:05:09, with no offset";
  if (form == TimeForm::kInstant) return "write a time such as 2013-01-31T13:05:09+01:00";
  return "write a time such as 2013-01-31 or 2013-01-31T13:05:09, with no Z or offset";
}

TimeCondition::TimeCondition(const Condition& condition, TimeForm form)
    : comparison_(condition.comparison), form_(form) {
  for (const Operand& operand : condition.operands) {
    const std::optional<Moment> moment = ParseOperand(operand.text);
    moment ? moments_.push_back(*moment) : NoteUnfit(operand);
  }
  std::ranges::sort(moments_);
}

bool TimeCondition::Passes(std::string_view text) {
  const std::optional<Moment> moment = ParseWhole(text, form_);
  return moment && HoldsForAny(comparison_, *moment, moments_);
}

std::optional<TimeCondition::Moment> TimeCondition::ParseWhole(std::string_view text,
                                                               TimeForm form) {
  const std::optional<flink::CivilTime> time = flink::ParseTime(text, form);
  if (!time) return std::nullopt;
  return Moment(time->second - absl::CivilSecond(1970), time->nanos);
}

std::optional<TimeCondition::Moment> TimeCondition::ParseOperand(const std::string& text) const {
  if (form_ == TimeForm::kTime) {
    const std::optional<std::string> time = WholeTimeOfDay(text);
    const bool is_bare_number = text.find(':') == std::string::npos;
    return time && !is_bare_number ? ParseWhole(*time, form_) : std::nullopt;
  }
  static const RE2 kPattern(R"(([-+\d]+)|([-+]?\d+-\d+-\d+)[T ]([\d:.]+)(?: ?([-+Z].*))?)");
  std::string only_date, date_text, time_text, offset_text;
  if (!RE2::FullMatch(text, kPattern, &only_date, &date_text, &time_text, &offset_text) ||
      (!offset_text.empty() && form_ != TimeForm::kInstant)) {
    return std::nullopt;
  }
  const std::optional<std::string> date = WholeDate(only_date.empty() ? date_text : only_date);
  const std::optional<std::string> time = WholeTimeOfDay(time_text.empty() ? "0" : time_text);
  const std::optional<std::int64_t> offset = ParseOffset(offset_text.empty() ? "Z" : offset_text);
  if (!date || !time || !offset) return std::nullopt;
  std::optional<Moment> moment = ParseWhole(*date + 'T' + *time, TimeForm::kDateAndTime);
  if (moment) moment->first -= *offset;
  return moment;
}

}  // namespace weir::query
