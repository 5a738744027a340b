#include "snapshot/pruning/filter_builder.h"

#include <optional>

#include "base/coding.h"
#include "snapshot/pruning/automaton.h"
#include "snapshot/pruning/trim.h"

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

}  // namespace

FieldFilterBuilder::FieldFilterBuilder(FilterBudget budget)
    : budget_(budget), patterns_(budget.bytes) {}

void FieldFilterBuilder::ExtendBounds(std::string_view value) {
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
          .expression = Trim(automaton, start, budget_).expression};
}

}  // namespace weir::pruning
