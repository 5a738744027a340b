#pragma once

#include <memory>
#include <vector>

#include "tools/inspect/rewrite/flink/savepoint_draft.h"
#include "tools/inspect/rewrite/patch/flink_lines.h"
#include "tools/inspect/rewrite/patch/patch.h"

namespace weir::rewrite {

// Patches the keyed state of one of Flink's operators, and leaves it in the format that it has.
class KeyedPatch {
 public:
  // These read the headers. The draft must outlive the result.
  static Result<std::unique_ptr<KeyedPatch>> OfCanonical(const flink::OperatorMetadata& op,
                                                         SavepointDraft& draft);
  static Result<std::unique_ptr<KeyedPatch>> OfNative(const flink::OperatorMetadata& op,
                                                      SavepointDraft& draft);

  virtual ~KeyedPatch() = default;

  // Of the subtasks that have keyed state.
  virtual std::vector<const flink::StateHeader*> headers() const = 0;

  // Flink stores a state only once a subtask has used it, so the group's owner may need the
  // serializers of another. REQUIRES: some subtask has the state.
  virtual FlinkState Declare(StateId state, KeyGroup group) = 0;

  // As in OperatorPatch. REQUIRES: each edit's state was declared before Begin().
  virtual void Begin(const StateNames& dropped) = 0;
  virtual Status Apply(Edit edit, PatchReport& report) = 0;
  virtual Status Finish(PatchReport& report) = 0;
};

inline std::uint32_t OwnerOf(KeyGroup group, const flink::OperatorMetadata& op) {
  return InstanceOfGroup(group, op.parallelism, op.max_parallelism);
}

inline KeyGroupRange GroupsOf(std::uint32_t subtask, const flink::OperatorMetadata& op) {
  return RangeOfInstance(subtask, op.parallelism, op.max_parallelism);
}

inline Status CheckGroups(KeyGroupRange stored, std::uint32_t subtask,
                          const flink::OperatorMetadata& op) {
  if (stored == GroupsOf(subtask, op)) return {};
  return {StatusCode::kCorruption, "its key groups are not those that Flink gives that subtask"};
}

}  // namespace weir::rewrite
