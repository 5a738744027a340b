#pragma once

// The keys and values of a Kafka Streams store, as a dump shows them and as conditions see them.

#include <optional>
#include <string>
#include <string_view>

#include "tools/inspect/kafka/serde.h"
#include "tools/inspect/scalar.h"
#include "weir/function_ref.h"

namespace weir::query {

// The key or the value of one entry after another.
class SerdeField {
 public:
  // `role` is "key" or "value". Without a serde, it is bytes.
  SerdeField(std::string_view role, const std::optional<kafka::Serde>& serde)
      : role_(role), serde_(serde.value_or(kafka::Serde())), is_named_(serde.has_value()) {}

  const kafka::Serde& serde() const { return serde_; }
  bool is_json() const { return serde_.form == kafka::Serde::Form::kJson; }

  // Makes these bytes the current ones, if they fit the serde.
  Status Read(std::string_view bytes);

  // Replaces `json` by the current value.
  void Show(std::string& json) const;

  // Whether `passes` holds for some scalar at the path. Only JSON has paths that are not empty, in
  // which the step * is any element of an array.
  bool AnyAt(std::string_view path, FunctionRef<bool(const Scalar&)> passes) const;

  // Without a serde, text from the command line is hex, which digits alone are seldom meant as.
  Status CheckIsClear(std::string_view text) const;
  // The failure for text from the command line that does not fit.
  Status Refuse(std::string_view text) const;

 private:
  std::string_view role_;
  kafka::Serde serde_;
  bool is_named_;
  std::string encoded_;
};

}  // namespace weir::query
