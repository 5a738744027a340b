#pragma once

#include <cstdint>
#include <string>

namespace weir {

// What a state's bytes mean. It is stored with the state, so that tools can decode it and a later
// run can tell whether its own types still fit. docs/serializers.md gives the type language.
struct Schema {
  // For example "i64", "list<string>" or "struct<price:f64,stock:i32>". "bytes" is opaque.
  std::string type = "bytes";

  // The application's own count. Raise it when the meaning of the bytes changes.
  std::uint32_t version = 1;

  friend bool operator==(const Schema&, const Schema&) = default;
};

}  // namespace weir
