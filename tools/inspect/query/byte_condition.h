#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serializers/type.h"
#include "tools/inspect/query/scalar_condition.h"

namespace weir::query {

// Compares encodings, which order as their values do. A number may be any, whatever the field's
// type: 9.5 lies between two integers and 16777217 between two floats, -0 equals 0, and NaN is
// neither above nor below anything.
class ByteCondition final : public ScalarCondition {
 public:
  ByteCondition(const Condition& condition, TypeKind kind);

  bool Passes(std::string_view encoded) override;
  bool MayPass(const pruning::FieldFilter& filter) override;

 private:
  struct Bound {
    Comparison comparison;
    std::string operand;
  };

  void AddInteger(TypeKind kind, const Decimal& number);
  void AddFloat(TypeKind kind, const Decimal& number);
  void AllowForZerosAndNans(TypeKind kind);

  Comparison comparison_;
  std::vector<std::string> operands_;  // Sorted. It holds if it does for any.
  std::optional<Bound> infinity_;      // Which has to hold as well.
};

}  // namespace weir::query
