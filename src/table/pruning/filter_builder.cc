#include "table/pruning/filter_builder.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/coding.h"
#include "serializers/decimal.h"
#include "table/pruning/automaton.h"
#include "table/pruning/trim.h"

namespace weir::pruning {
namespace {

// The first eight bytes, padded with zeros. Where two of these differ, the values differ alike.
std::uint64_t StartOf(std::string_view value) {
  const std::size_t size = value.size();
  if (size >= 8) return LoadBigEndian<std::uint64_t>(value.data());
  if (size >= 4) {
    const std::uint64_t first = LoadBigEndian<std::uint32_t>(value.data());
    const std::uint64_t last = LoadBigEndian<std::uint32_t>(value.data() + size - 4);
    return first << 32 | last << (64 - 8 * size);
  }
  std::uint64_t start = 0;
  for (std::size_t i = 0; i < size; ++i) {
    start |= std::uint64_t{static_cast<unsigned char>(value[i])} << (56 - 8 * i);
  }
  return start;
}

// A short string that is not below any value that starts with `highest`.
std::optional<std::string> UpperBound(std::string highest) {
  if (highest.size() <= kMaxBoundBytes) return highest;
  const std::size_t last = highest.find_last_not_of('\xFF', kMaxBoundBytes - 1);
  if (last == std::string::npos) return std::nullopt;
  highest.resize(last + 1);
  highest.back() = static_cast<char>(static_cast<unsigned char>(highest.back()) + 1);
  return highest;
}

// The bounds of this one value, if it is a number.
std::optional<NumberBounds> AsNumber(std::string_view value) {
  if (value.empty() || value.front() < ' ' || value.front() > '9') return std::nullopt;
  // Most numbers are small integers, and a drain comes here for each distinct value.
  std::uint64_t integer = 0;
  const char* end = value.data() + value.size();
  if (const auto parsed = std::from_chars(value.data(), end, integer);
      parsed.ec == std::errc() && parsed.ptr == end) {
    return NumberBounds{static_cast<double>(integer), static_cast<double>(integer), true};
  }
  const std::optional<Decimal> number = Decimal::Parse(value);
  if (!number) return std::nullopt;
  const double nearest = number->ToDouble();
  return NumberBounds{nearest, nearest, number->is_padded() || number->PlainText() == value};
}

}  // namespace

FieldFilterBuilder::FieldFilterBuilder(FilterBudget budget)
    : budget_(budget), patterns_(budget.bytes) {}

void FieldFilterBuilder::ExtendNumbers(std::string_view value) {
  const std::optional<NumberBounds> one = AsNumber(value);
  if (!one) return;
  const NumberBounds all = numbers_.value_or(*one);
  numbers_ = {std::min(all.min, one->min), std::max(all.max, one->max), all.plain && one->plain};
}

void FieldFilterBuilder::ExtendBounds(std::string_view value) {
  ExtendNumbers(value);
  const std::uint64_t start = StartOf(value);
  value = value.substr(0, kMaxBoundBytes + 1);
  if (start <= lowest_start_ && (!has_values_ || value < lowest_)) {
    lowest_ = value;
    lowest_start_ = start;
    has_values_ = true;
  }
  if (start >= highest_start_ && value > highest_) {
    highest_ = value;
    highest_start_ = start;
  }
}

FieldFilter FieldFilterBuilder::Finish() const {
  if (!has_values_) return {};
  Automaton automaton;
  const StateId start = patterns_.AddTo(automaton);
  return {.has_values = true,
          .min = lowest_.substr(0, kMaxBoundBytes),
          .max = UpperBound(highest_),
          .expression = Trim(automaton, start, budget_).expression,
          .numbers = numbers_};
}

}  // namespace weir::pruning
