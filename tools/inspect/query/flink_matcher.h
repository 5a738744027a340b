#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/inspect/flink/savepoint.h"
#include "tools/inspect/query/flink_value.h"
#include "tools/inspect/query/inquiry.h"

namespace weir::query {

// Puts a query's key and conditions to the entries of a Flink savepoint or checkpoint.
class FlinkMatcher {
 public:
  // The inquiry must outlive this, and is told of entries that cannot be judged.
  explicit FlinkMatcher(Inquiry& inquiry);

  Result<bool> Accepts(const DumpEntry& entry, const flink::EntryTypes& types);

  // Marks the answer as incomplete if the key or a condition applied to no entry.
  void Finish();

 private:
  using Json = simdjson::dom::element;

  // What the key, or one condition, has met so far.
  struct Fit {
    bool tried = false;
    bool found = false;
    std::optional<std::string> other_type;  // Of something that it could not be compared with.
    std::optional<std::string> opaque_key;  // The serializer of a key that may have the field.
  };

  Match MatchKey(const FlinkValue& key, bool has_tail);
  Match MatchJson(const FlinkValue& stored, Json wanted, bool has_tail, bool& fits);
  Match MatchText(const FlinkValue& stored, std::string_view wanted, bool& fits);
  Match MatchValues(const DumpEntry& entry, const std::optional<FlinkValue>& key,
                    const FlinkValue& value, Json json);
  Match MatchConditions(const std::optional<FlinkValue>& key,
                        const std::optional<FlinkValue>& value);
  Match MatchField(std::size_t condition, const FlinkValue& field);
  Match Undecodable(const FlinkValue& value);

  Inquiry& inquiry_;
  const Query& query_;
  std::optional<Json> key_json_;
  std::vector<std::string> key_fields_;
  Fit key_fit_;
  std::vector<Fit> fits_;   // For each condition.
  std::string serializer_;  // Of the latest thing that could not be decoded.
  simdjson::dom::parser query_parser_;
  simdjson::dom::parser key_parser_;
  simdjson::dom::parser value_parser_;
};

}  // namespace weir::query
