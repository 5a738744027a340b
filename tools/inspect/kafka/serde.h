#pragma once

// Kafka's built-in serdes, and JSON in a string.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "serializers/type.h"
#include "weir/status.h"

namespace weir::kafka {

struct Serde {
  enum class Form : std::uint8_t { kScalar, kUuid, kJson, kVoid };

  // By its short name, or that of its class, serializer or deserializer.
  static Result<Serde> Named(std::string_view name);

  // Replaces `out` by Weir's encoding of a `kind`. For JSON, that is its text without spaces.
  // A failure says why the bytes do not fit.
  Status Read(std::string_view bytes, std::string& out) const;

  // The reverse. REQUIRES: `encoded` is a valid `kind`.
  std::string Write(std::string encoded) const;

  std::string_view name = "bytes";
  TypeKind kind = TypeKind::kBytes;
  Form form = Form::kScalar;
};

// A snapshot does not record them, so the user names them.
struct Serdes {
  std::optional<Serde> key;
  std::optional<Serde> value;
};

}  // namespace weir::kafka
