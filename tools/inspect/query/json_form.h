#pragma once

// Stored bytes as they appear in a dump, and back.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backend/part.h"
#include "serializers/json.h"
#include "tools/inspect/dump_entry.h"

namespace weir::query {

using Json = simdjson::dom::element;

EntryKind EntryKindOf(StateKind kind);

// A failure names the member.
Result<std::int64_t> TimeFromJson(const Json& json, std::string_view member);

// The values of one schema. Raw states take any bytes, so those that do not fit the schema have a
// form too: {"raw_hex":"00ff"}.
class JsonForm {
 public:
  // A type that this version does not know counts as bytes.
  explicit JsonForm(const Schema& schema);

  void Append(std::string_view encoded, std::string& out) const;
  Status Encode(const Json& json, std::string& out) const;

  // The same for namespaces, of which the empty one is null.
  void AppendNamespace(std::string_view encoded, std::string& out) const;
  Status EncodeNamespace(const Json& json, std::string& out) const;

  // The same for values, which under a TTL are {"ttl_timestamp":1,"value":2}.
  void AppendValue(std::string_view encoded, std::optional<std::int64_t> stamp,
                   std::string& out) const;
  // Returns the stamp.
  Result<std::int64_t> EncodeValue(const Json& json, bool stamped, std::string& out) const;

  // What a command line says, as Query::key has it.
  Result<std::string> EncodeText(std::string_view text) const;

 private:
  Status EncodeFields(std::string_view text, std::string& out) const;

  Type type_;
};

struct StateForms {
  StateForms(const Identity& part, const StateDescriptor& state)
      : key(part.key_schema),
        name_space(state.namespace_schema),
        map_key(state.map_key_schema),
        value(state.value_schema) {}

  JsonForm key;
  JsonForm name_space;
  JsonForm map_key;
  JsonForm value;
};

}  // namespace weir::query
