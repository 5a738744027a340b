#include "tools/inspect/query/byte_condition.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/coding.h"
#include "serializers/decimal.h"
#include "serializers/scalar_text.h"
#include "weir/serializer.h"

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

struct NearestFloat {
  std::string encoded;
  std::weak_ordering order;  // Of the number beside it.
};

// A float is the number that a dump shows, or 0.1 would equal none. Its exact value names it too.
template <std::floating_point T>
NearestFloat FloatNear(TypeKind kind, const Decimal& number) {
  const auto value = static_cast<T>(number.ToDouble());
  std::string encoded;
  Encode(value, encoded);
  if (std::isinf(value)) {
    return {encoded, value > 0 ? std::weak_ordering::less : std::weak_ordering::greater};
  }
  constexpr int kMostDigits = 767;  // Of any double.
  std::string shown;
  AppendFixedAsText(kind, encoded, shown);
  const bool is_exact =
      Decimal::Parse(fmt::format("{:.{}e}", double{value}, kMostDigits)) == number;
  return {encoded, is_exact ? std::weak_ordering::equivalent : number <=> Decimal::Parse(shown)};
}

}  // namespace

ByteCondition::ByteCondition(const Condition& condition, TypeKind kind)
    : comparison_(condition.comparison) {
  const bool of_integers = IsFixed(kind) && !IsFloat(kind) && kind != TypeKind::kBool;
  for (const Operand& operand : condition.operands) {
    if (const std::optional<Decimal> number = AsExactNumber(operand); number && of_integers) {
      AddInteger(kind, *number);
    } else if (const auto finite = Decimal::Parse(operand.text); finite && IsFloat(kind)) {
      AddFloat(kind, *finite);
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

// A number that is none of the floats gives way to the nearest, on whichever side that lies.
void ByteCondition::AddFloat(TypeKind kind, const Decimal& number) {
  auto [encoded, order] =
      kind == TypeKind::kF32 ? FloatNear<float>(kind, number) : FloatNear<double>(kind, number);
  if (std::is_neq(order)) {
    if (comparison_ == kEqual) return;
    if (IsUpperBound(comparison_)) {
      comparison_ = std::is_gt(order) ? kLessOrEqual : kLess;
    } else {
      comparison_ = std::is_gt(order) ? kGreater : kGreaterOrEqual;
    }
  }
  operands_.push_back(std::move(encoded));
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
