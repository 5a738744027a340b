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

std::string EncodedFloat(TypeKind kind, std::string_view text) {
  std::string encoded;
  WEIR_CHECK(ParseScalar(kind, text, encoded).ok());
  return encoded;
}

}  // namespace

ByteCondition::ByteCondition(const Condition& condition, TypeKind kind)
    : comparison_(condition.comparison) {
  const bool of_integers = IsFixed(kind) && !IsFloat(kind) && kind != TypeKind::kBool;
  for (const Operand& operand : condition.operands) {
    if (const std::optional<Decimal> number = Decimal::Parse(operand.text); number && of_integers) {
      AddInteger(kind, *number);
    } else if (std::string encoded; ParseScalar(kind, operand.text, encoded).ok()) {
      operands_.push_back(std::move(encoded));
    } else {
      NoteUnfit(operand);
    }
  }
  if (IsFloat(kind)) AllowForZerosAndNans(kind);
  std::ranges::sort(operands_);
}

// A number that is none of the integers gives way to the next above it.
void ByteCondition::AddInteger(TypeKind kind, const Decimal& number) {
  const Integers integers(kind);
  const std::optional<std::uint64_t> next = integers.FirstNotBelow(number);
  const bool upper = IsUpperBound(comparison_);
  if (next && integers.At(*next) == number) {
    operands_.push_back(integers.Encoded(*next));
  } else if (next && comparison_ != kEqual) {
    comparison_ = upper ? kLess : kGreaterOrEqual;
    operands_ = {integers.Encoded(*next)};
  } else if (upper) {
    comparison_ = kGreaterOrEqual;
    operands_ = {integers.Encoded(0)};
  }
}

// The encodings of floats put -0 below 0, and NaNs beyond the infinities.
void ByteCondition::AllowForZerosAndNans(TypeKind kind) {
  const std::string low_zero = EncodedFloat(kind, "-0");
  const std::string high_zero = EncodedFloat(kind, "0");
  if (std::erase(operands_, low_zero) + std::erase(operands_, high_zero) > 0) {
    if (comparison_ != kLessOrEqual && comparison_ != kGreater) operands_.push_back(low_zero);
    if (comparison_ != kLess && comparison_ != kGreaterOrEqual) operands_.push_back(high_zero);
  }
  if (comparison_ == kEqual) return;
  const std::string least = EncodedFloat(kind, "-Infinity");
  const std::string most = EncodedFloat(kind, "Infinity");
  std::erase_if(operands_, [&](const std::string& v) { return v < least || v > most; });
  infinity_ = IsUpperBound(comparison_) ? Bound{kGreaterOrEqual, least} : Bound{kLessOrEqual, most};
}

bool ByteCondition::Passes(std::string_view encoded) {
  return HoldsForAny(comparison_, encoded, operands_) &&
         (!infinity_ || Holds(infinity_->comparison, encoded <=> infinity_->operand));
}

bool ByteCondition::MayPass(const pruning::FieldFilter& filter) {
  pruning::FilterProbe probe(filter);
  const auto admits = [&](std::string_view operand) {
    return probe.MayMatch(comparison_, operand);
  };
  return std::ranges::any_of(operands_, admits) &&
         (!infinity_ || probe.MayMatch(infinity_->comparison, infinity_->operand));
}

}  // namespace weir::query
