#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/inspect/flink/entry.h"
#include "tools/inspect/query/flink_key_matcher.h"
#include "tools/inspect/query/flink_path.h"
#include "tools/inspect/query/inquiry.h"

namespace weir::query {

// Puts a query's key and conditions to the entries of a Flink savepoint or checkpoint.
class FlinkMatcher {
 public:
  // The inquiry must outlive this, and is told of entries that cannot be judged.
  explicit FlinkMatcher(Inquiry& inquiry);

  bool Accepts(const flink::Entry& entry);

  // A condition asks for a timer's time, and no entry has had one.
  bool MissesTimestamp() const;
  // A state of timers has that field even when none is pending.
  void NoteEmptyTimers();

  // Marks the answer as incomplete if the key or a condition applied to no entry.
  void Finish();

 private:
  using OptionalValue = std::optional<flink::Value>;
  using OptionalField = std::optional<FlinkField>;

  // What one condition has met so far.
  struct Fit {
    bool tried = false;
    bool found = false;
    std::optional<std::string> other_type;  // Of something that it could not be compared with.
    std::string advice;                     // On what that could be compared with.
    std::optional<std::string> opaque_key;  // The serializer of a key that may have the field.
  };

  Match MatchPrefix(const flink::Value& key);
  Match MatchValues(const flink::Entry& entry, const OptionalValue& key);
  Match MatchConditions(const flink::Entry& entry, const OptionalValue& key,
                        const OptionalValue& value);
  OptionalField FindField(std::size_t condition, const flink::Entry& entry,
                          const OptionalValue& key, const OptionalValue& stamped);
  // In the namespace, the key of a map or the time of a timer.
  OptionalField FindInOtherMembers(const flink::Entry& entry, std::string_view path);
  Match MatchField(std::size_t condition, const FlinkField& field);
  Match MatchRowKind(std::size_t condition, std::string_view kind);
  Match MatchWhole(std::size_t condition, const flink::Value& field);

  Inquiry& inquiry_;
  const Query& query_;
  std::optional<FlinkKeyMatcher> key_matcher_;
  std::vector<Fit> fits_;             // For each condition.
  std::string undecoded_serializer_;  // Of the latest field that could not be decoded.
  Fit prefix_fit_;
  flink::ValueTree time_;
  std::string scratch_;
};

}  // namespace weir::query
