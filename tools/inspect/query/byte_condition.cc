#include "tools/inspect/query/byte_condition.h"

#include <algorithm>
#include <optional>

#include "base/coding.h"
#include "serializers/decimal.h"
#include "serializers/scalar_text.h"

namespace weir::query {
namespace {

using enum Comparison;

bool IsUpperBound(Comparison comparison) {
  return comparison == kLess || comparison == kLessOrEqual;
}

// The integers of one kind, numbered from the least. That number is their encoding.
class Integers {
 public:
  explicit Integers(TypeKind kind) : kind_(kind) {}

  std::string Encoded(std::uint64_t rank) const {
    std::string bytes;
    AppendBigEndian(rank, bytes);
    return bytes.substr(sizeof rank - SizeOf(kind_));
  }

  std::optional<Decimal> At(std::uint64_t rank) const {
    std::string text;
    AppendFixedAsText(kind_, Encoded(rank), text);
    return Decimal::Parse(text);
  }

  std::optional<std::uint64_t> FirstNotBelow(const Decimal& number) const {
    std::uint64_t low = 0;
    std::uint64_t high = UINT64_MAX >> (64 - 8 * SizeOf(kind_));
    if (At(high) < number) return std::nullopt;
    while (low < high) {
      const std::uint64_t middle = low + (high - low) / 2;
      At(middle) < number ? low = middle + 1 : high = middle;
    }
    return low;
  }

 private:
  TypeKind kind_;
};

void AddNumber(const Integers& integers, const Decimal& number, ByteCondition& condition) {
  const std::optional<std::uint64_t> next = integers.FirstNotBelow(number);
  const bool upper = IsUpperBound(condition.comparison);
  if (next && integers.At(*next) == number) {
    condition.operands.push_back(integers.Encoded(*next));
  } else if (next && condition.comparison != kEqual) {
    condition = {upper ? kLess : kGreaterOrEqual, {integers.Encoded(*next)}};
  } else if (upper) {
    condition = {kGreaterOrEqual, {integers.Encoded(0)}};
  }
}

// The encodings of floats put -0 below 0, and NaNs beyond the infinities.
Result<std::vector<ByteCondition>> ForFloats(ByteCondition condition, const FieldReader& field) {
  WEIR_ASSIGN_OR_RETURN(const std::string low_zero, field.Parse("-0"));
  WEIR_ASSIGN_OR_RETURN(const std::string high_zero, field.Parse("0"));
  const Comparison comparison = condition.comparison;
  std::vector<std::string>& operands = condition.operands;
  if (std::erase(operands, low_zero) + std::erase(operands, high_zero) > 0) {
    if (comparison != kLessOrEqual && comparison != kGreater) operands.push_back(low_zero);
    if (comparison != kLess && comparison != kGreaterOrEqual) operands.push_back(high_zero);
    std::ranges::sort(operands);
  }
  if (comparison == kEqual) return std::vector{std::move(condition)};
  const bool upper = IsUpperBound(comparison);
  WEIR_ASSIGN_OR_RETURN(std::string end, field.Parse(upper ? "-Infinity" : "Infinity"));
  return std::vector<ByteCondition>{std::move(condition),
                                    {upper ? kGreaterOrEqual : kLessOrEqual, {std::move(end)}}};
}

}  // namespace

Result<std::vector<ByteCondition>> ByteCondition::For(const Condition& condition,
                                                      const FieldReader& field) {
  const TypeKind kind = field.kind();
  const bool of_integers = IsFixed(kind) && !IsFloat(kind) && kind != TypeKind::kBool;
  ByteCondition result{condition.comparison};
  for (const Operand& operand : condition.operands) {
    if (const std::optional<Decimal> number = Decimal::Parse(operand.text); number && of_integers) {
      AddNumber(Integers(kind), *number, result);
    } else {
      WEIR_ASSIGN_OR_RETURN(result.operands.emplace_back(), field.Parse(operand.text));
    }
  }
  std::ranges::sort(result.operands);
  if (IsFloat(kind)) return ForFloats(std::move(result), field);
  return std::vector{std::move(result)};
}

bool ByteCondition::Passes(std::string_view encoded) const {
  if (comparison == kEqual) {
    return std::binary_search(operands.begin(), operands.end(), encoded, std::less<>());
  }
  return std::ranges::any_of(
      operands, [&](std::string_view operand) { return Holds(comparison, encoded <=> operand); });
}

bool ByteCondition::MayPass(const pruning::FieldFilter& filter) const {
  pruning::FilterProbe probe(filter);
  return std::ranges::any_of(
      operands, [&](std::string_view operand) { return probe.MayMatch(comparison, operand); });
}

}  // namespace weir::query
