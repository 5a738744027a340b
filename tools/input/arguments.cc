#include "tools/input/arguments.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "tools/input/csv_scanner.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

// Doubles count exactly up to here, and a sum of a few such values fits in 64 bits.
constexpr double kLargestAmount = 0x1p53;

constexpr std::array<std::string_view, 5> kFormatNames = {"csv", "jsonl", "kcat", "console",
                                                          "debezium"};

struct Term {
  double count = 0;
  std::string_view unit;
};

// Consumes a number and the word after it. REQUIRES: `text` is in lower case.
std::optional<Term> TakeTerm(std::string_view& text) {
  if (text.empty() || (!IsDigit(text[0]) && text[0] != '.')) return std::nullopt;
  Term term;
  const char* const end = text.data() + text.size();
  const auto number = std::from_chars(text.data(), end, term.count, std::chars_format::fixed);
  if (number.ec != std::errc()) return std::nullopt;
  text = Trim({number.ptr, end});
  term.unit = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  text = Trim(text.substr(term.unit.size()));
  return term;
}

std::optional<double> BytesPer(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view("kmgt").find(unit[0]);
  unit.remove_prefix(1);
  SkipPrefix(unit, "i");
  SkipPrefix(unit, "b");
  if (power == std::string_view::npos || !unit.empty()) return std::nullopt;
  return std::pow(1024, power + 1);
}

std::optional<double> MillisecondsPer(std::string_view unit) {
  struct Unit {
    std::array<std::string_view, 3> names;
    double milliseconds;
  };
  constexpr std::array kUnits = {
      Unit{{"ms", "milli", "millisecond"}, 1}, Unit{{"s", "sec", "second"}, 1e3},
      Unit{{"m", "min", "minute"}, 60e3},      Unit{{"h", "hr", "hour"}, 3600e3},
      Unit{{"d", "day", "day"}, 86'400e3},     Unit{{"w", "wk", "week"}, 604'800e3}};
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  for (const Unit& known : kUnits) {
    if (std::ranges::count(known.names, unit) > 0) return known.milliseconds;
  }
  return std::nullopt;
}

Status TooLarge(std::string_view text) {
  return Error(StatusCode::kInvalidArgument, "{} is too large", Quote(text));
}

}  // namespace

Result<std::uint64_t> ParseSize(std::string_view text) {
  const std::string folded = FoldName(text);
  std::string_view rest = folded;
  const std::optional<Term> term = TakeTerm(rest);
  const std::optional<double> unit = term ? BytesPer(term->unit) : std::nullopt;
  if (!unit || !rest.empty() || (*unit == 1 && term->count != std::floor(term->count))) {
    return Error(StatusCode::kInvalidArgument, "{} is not a size such as 64M, 512MB or 1GiB",
                 Quote(text));
  }
  const double bytes = term->count * *unit;
  if (bytes >= kLargestAmount) return TooLarge(text);
  return static_cast<std::uint64_t>(bytes);
}

Result<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  const std::string folded = FoldName(text);
  if (folded == "0") return std::chrono::milliseconds(0);
  std::string_view rest = folded;
  double total = 0;
  do {
    const std::optional<Term> term = TakeTerm(rest);
    const std::optional<double> unit = term ? MillisecondsPer(term->unit) : std::nullopt;
    if (!unit) {
      return Error(StatusCode::kInvalidArgument,
                   "{} is not a duration such as 500ms, 90s, 1h30m or 1d", Quote(text));
    }
    total += term->count * *unit;
  } while (!rest.empty());
  if (total >= kLargestAmount) return TooLarge(text);
  constexpr double kRoundingError = 1e-4;
  if (std::abs(total - std::round(total)) > kRoundingError) {
    return Error(StatusCode::kInvalidArgument, "{} is not a whole number of milliseconds",
                 Quote(text));
  }
  return std::chrono::milliseconds(std::llround(total));
}

Result<std::vector<std::string>> ParseColumnList(std::string_view text) {
  CsvScanner scanner({});
  const bool is_record = scanner.Scan(text, /*is_last=*/true) == CsvScanner::Outcome::kRecord &&
                         scanner.bytes() == text.size();
  std::vector<std::string> names;
  if (is_record) {
    for (const std::string_view field : scanner.fields()) names.emplace_back(Trim(field));
  }
  if (names.empty() || std::ranges::any_of(names, &std::string::empty)) {
    return Error(StatusCode::kInvalidArgument,
                 R"({} is not a list of columns such as sku,region or sku,"price, net")",
                 Quote(text));
  }
  return names;
}

std::string SpellColumnList(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    if (!list.empty()) list += ',';
    if (name.find_first_of(",\"\r\n") == std::string::npos) {
      list += name;
      continue;
    }
    // The scanner takes one apostrophe off a quoted formula.
    list += name.starts_with('\'') && IsFormula(name) ? "\"'" : "\"";
    for (const char c : name) list.append(c == '"' ? 2 : 1, c);
    list += '"';
  }
  return list;
}

Result<Format> ParseFormat(std::string_view text) {
  const auto* const found = std::ranges::find(kFormatNames, FoldName(text));
  if (found != kFormatNames.end()) return static_cast<Format>(found - kFormatNames.begin());
  return Error(StatusCode::kInvalidArgument, "{} is not csv, jsonl, kcat, console or debezium",
               Quote(text));
}

std::string NameOf(Format format) { return std::string(kFormatNames[static_cast<int>(format)]); }

Result<std::string> ParseSeparator(std::string_view text) {
  if (text.empty() || std::ranges::any_of(text, IsLineEnd)) {
    return Error(StatusCode::kInvalidArgument, "{} cannot separate fields", Quote(text));
  }
  return std::string(text == "\\t" ? "\t" : text);
}

Result<DateOrder> ParseDateOrder(std::string_view text) {
  const std::string folded = FoldName(text);
  if (folded == "dmy") return DateOrder::kDayFirst;
  if (folded == "mdy") return DateOrder::kMonthFirst;
  return Error(StatusCode::kInvalidArgument, "the date order {} is neither dmy nor mdy",
               Quote(text));
}

}  // namespace weir::input
