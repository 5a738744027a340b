#pragma once

// A key or value of Flink's, or a part of one, as a dump shows it. Its type tells what the JSON
// alone cannot: a BigDecimal from a String, and a byte array from bytes that only Java can read.

#include <simdjson.h>

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/flink/data_type.h"

namespace weir::query {

// The type and the JSON's parser must outlive it.
class FlinkValue {
 public:
  FlinkValue(const flink::DataType& type, simdjson::dom::element json);

  const flink::DataType& type() const { return *type_; }
  bool is_null() const { return json_.is_null(); }

  // The hex of a value that only Java can decode.
  std::optional<std::string_view> undecoded() const;
  // The serializer that is to blame for that.
  std::string UndecodedSerializer() const;

  // The value without the stamp of a TTL.
  FlinkValue Unstamped() const;

  // Follows names and positions between dots, but stops at a null or at what is not decoded.
  std::optional<FlinkValue> Follow(std::string_view path) const;

  // The elements of an array, or the members of an object, with their positions or names.
  std::vector<std::pair<std::string, FlinkValue>> Parts() const;
  bool has_parts() const;

  // The bytes of a String, char or enum constant.
  std::optional<std::string> text() const;

  // Nullopt if the operand is no value of this type, and unordered for a NaN beside a number.
  std::optional<std::partial_ordering> CompareWith(std::string_view operand) const;

 private:
  std::optional<FlinkValue> Part(std::string_view name) const;
  std::optional<std::string_view> hex() const;

  const flink::DataType* type_;
  simdjson::dom::element json_;
};

}  // namespace weir::query
