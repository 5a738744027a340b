#pragma once

#include <map>
#include <memory>
#include <vector>

#include "tools/inspect/rewrite/flink/savepoint_draft.h"
#include "tools/inspect/rewrite/patch/patch.h"
#include "tools/inspect/rewrite/patch/unkeyed_edits.h"

namespace weir::rewrite {

// Patches the lists and broadcast maps of one of Flink's operators.
class OperatorStatePatch {
 public:
  // Reads the headers. The draft must outlive the result.
  static Result<std::unique_ptr<OperatorStatePatch>> Open(const flink::OperatorMetadata& op,
                                                          SavepointDraft& draft);

  std::vector<const flink::StateHeader*> headers() const;

  // REQUIRES: some subtask has the line's state.
  Status Add(const DumpLine& line);

  Status Finish(const StateNames& dropped, PatchReport& report);

 private:
  struct Subtask {
    flink::StateHeader header;                  // With the states that it lacked at its end.
    std::map<std::size_t, UnkeyedEdits> edits;  // By position.
  };
  using Elements = std::vector<std::string>;  // A broadcast map is one.

  OperatorStatePatch(const flink::OperatorMetadata& op, SavepointDraft& draft)
      : op_(op), draft_(draft) {}
  static Status AddTo(Subtask& subtask, const DumpLine& line);
  Status Write(std::uint32_t index, const Subtask& subtask, const StateNames& dropped,
               PatchReport& report);
  Status Apply(std::uint32_t index, const flink::StateInfo& state, const UnkeyedEdits& edits,
               Elements& elements, PatchReport& report) const;

  const flink::OperatorMetadata& op_;
  SavepointDraft& draft_;
  std::map<std::uint32_t, Subtask> subtasks_;
  std::uint32_t format_ = 0;  // Of the headers.
};

}  // namespace weir::rewrite
