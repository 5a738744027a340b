#pragma once

// Values of an earlier schema made into values of a later one. docs/serializers.md has the rules.

#include <memory>
#include <string>
#include <string_view>

#include "weir/descriptor.h"
#include "weir/schema.h"
#include "weir/status.h"

namespace weir {

// Cheap to copy, and safe to use from several threads. The default is the identity.
class Conversion {
 public:
  // True if stored bytes need no change.
  bool is_identity() const { return plan_ == nullptr; }

  // Appends one top-level value to `out`, which must not hold `stored`. Fails with kCorruption,
  // and appends nothing, if `stored` does not fit its schema; the identity does not look.
  Status Convert(std::string_view stored, std::string& out) const;

 private:
  friend Result<Conversion> PlanConversion(const Schema& stored, const Schema& declared,
                                           const FieldChanges& changes);
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

// Fails with kIncompatible, showing the field at fault and both schemas, or with kInvalidArgument
// if a type does not parse.
Result<Conversion> PlanConversion(const Schema& stored, const Schema& declared,
                                  const FieldChanges& changes = {});

}  // namespace weir
