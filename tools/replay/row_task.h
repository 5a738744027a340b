#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/replay/change_tally.h"
#include "tools/replay/pipeline.h"
#include "tools/replay/row_codec.h"

namespace weir::tool {

// What tasks count beside their stores. It outlives them, as new columns bring new tasks.
struct RowCounts {
  // REQUIRES: the job's own counts are in `measurement`.
  void AddTo(Measurement& measurement) const;

  std::uint64_t deleted = 0;
  std::uint64_t moved = 0;
  std::uint64_t stale = 0;        // Events that no store's filter saw.
  std::uint64_t stale_bytes = 0;  // Of the rows among them.
  ChangeTally changes;
};

// What every task that keeps the latest rows does, whatever its store.
class RowTask : public Task {
 public:
  RowTask(RowCodec codec, const PipelineContext& context);

  static Status WriteHeader(const PipelineContext& context);

  // Adds what the task has counted.
  void AddTo(RowCounts& counts) const;

  std::uint64_t cleared_bytes() const override { return cleared_bytes_; }

 protected:
  const RowCodec& codec() const { return codec_; }

  // Comes before each write. Returns whether IsUnchanged() must judge it, or equal bytes may.
  bool NextWriteNeedsJudging() { return counts_.changes.NextRow() || !all_is_content_; }
  bool IsUnchanged(std::string_view stored, std::string_view incoming);

  // Whether a delete is older than the time that the filter has accepted for its key. An equal time
  // is not, since databases give all changes of a transaction, or of a second, the same.
  bool SkipsDelete(const Event& event, std::optional<std::int64_t> accepted);

  // The time up to which rows are stale once this event has cleared their key. A row of the same
  // time may be its successor, so it is not.
  static std::optional<std::int64_t> StaleUpToAfter(const Event& clear);
  bool SkipsRowOfClearedKey(const Event& event, std::int64_t stale_up_to);

  void NoteWritten(const Event& event);
  void NoteCleared(const Event& event);
  Status FlushRows() { return output_.Write(rows_); }

 private:
  void AppendRow(const Event& event, std::string_view deleted);

  const RowCodec codec_;
  const bool all_is_content_;
  const bool marks_deletes_;
  RowCodec::Decoder decoder_;
  Output& output_;
  std::vector<std::string_view> fields_;
  std::string rows_;
  RowCounts counts_;
  std::uint64_t cleared_bytes_ = 0;
};

}  // namespace weir::tool
