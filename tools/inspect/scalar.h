#pragma once

// A value that has no parts, in the one form that the tool compares, whoever stored it. That form
// is Weir's encoding, which orders as the values do, and in which pruning filters are kept.

#include <cstdint>
#include <string>
#include <string_view>

#include "serializers/type.h"

namespace weir {

struct ScalarType {
  // What Weir has no encoding for is a string that spells it.
  enum class Spells : std::uint8_t { kItself, kNumber, kTime };

  TypeKind encoding = TypeKind::kBytes;
  Spells spells = Spells::kItself;

  friend auto operator<=>(const ScalarType&, const ScalarType&) = default;
};

inline constexpr ScalarType kTextType = {TypeKind::kString};
inline constexpr ScalarType kBigNumberType = {TypeKind::kString, ScalarType::Spells::kNumber};
// A date, a time of day or both, as in ISO 8601.
inline constexpr ScalarType kTimeType = {TypeKind::kString, ScalarType::Spells::kTime};

struct Scalar {
  ScalarType type;
  std::string_view bytes;  // A valid top-level encoding.
};

// As a dump shows it.
void AppendJson(const Scalar& scalar, std::string& out);

}  // namespace weir
