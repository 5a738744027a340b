#pragma once

#include <optional>
#include <string>

#include "tools/replay/pipeline.h"

namespace weir::tool {

// Turns each row of the input into the events that it stands for.
class EventSender {
 public:
  // All of it must outlive this.
  EventSender(const PipelineContext& context, StreamJob& job, Pipeline& pipeline);

  // `make_room` is as for Pipeline::ClearKeys.
  Status Send(const input::InputRow& row, FunctionRef<Status()> make_room);

  // Without the deletes and moves that the pipeline counts.
  const std::optional<Measurement::Removals>& removals() const { return removals_; }

 private:
  Event EventOf(const input::InputRow& row) const;
  Status SendToKey(const input::InputRow& row);
  Status SendToSeveralKeys(const input::InputRow& row, FunctionRef<Status()> make_room);
  Status Move(const input::InputRow& row);
  Status Truncate(const input::InputRow& row, FunctionRef<Status()> make_room);

  const PipelineContext context_;
  const std::vector<std::size_t>& key_columns_;
  const bool has_partial_rows_;
  StreamJob& job_;
  Pipeline& pipeline_;
  std::optional<Measurement::Removals> removals_;
  std::string key_;
  std::string line_;
};

}  // namespace weir::tool
