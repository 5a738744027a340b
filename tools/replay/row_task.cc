#include "tools/replay/row_task.h"

#include <utility>

#include "tools/replay/time_filter.h"

namespace weir::tool {

void RowCounts::AddTo(Measurement& measurement) const {
  if (measurement.removals) {
    measurement.removals->deleted += deleted;
    measurement.removals->moved += moved;
  }
  measurement.skipped_stale += stale;
  measurement.bytes_offered += stale_bytes;
  measurement.volatile_columns = changes.VolatileColumns(measurement);
}

RowTask::RowTask(RowCodec codec, const PipelineContext& context)
    : codec_(std::move(codec)),
      all_is_content_(codec_.all_is_content()),
      marks_deletes_(context.reader.may_delete()),
      decoder_(codec_),
      output_(context.output) {}

Status RowTask::WriteHeader(const PipelineContext& context) {
  input::Columns columns = context.reader.columns();
  if (context.reader.may_delete()) columns.Add("__deleted");
  return context.output.WriteHeader(columns.names());
}

void RowTask::AddTo(RowCounts& counts) const {
  counts.deleted += counts_.deleted;
  counts.moved += counts_.moved;
  counts.stale += counts_.stale;
  counts.stale_bytes += counts_.stale_bytes;
  counts.changes.Merge(counts_.changes);
}

bool RowTask::IsUnchanged(std::string_view stored, std::string_view incoming) {
  if (stored == incoming || (!all_is_content_ && codec_.SameContent(stored, incoming))) return true;
  counts_.changes.Add(codec_, stored, incoming);
  return false;
}

bool RowTask::SkipsDelete(const Event& event, std::optional<std::int64_t> accepted) {
  const bool is_stale = accepted && event.time != kNoTime && FilterTimeOf(event) < *accepted;
  if (is_stale && event.input == kDelete) ++counts_.stale;
  return is_stale;
}

std::optional<std::int64_t> RowTask::StaleUpToAfter(const Event& clear) {
  return clear.time == kNoTime ? std::nullopt : std::optional(FilterTimeOf(clear) - 1);
}

bool RowTask::SkipsRowOfClearedKey(const Event& event, std::int64_t stale_up_to) {
  if (FilterTimeOf(event) > stale_up_to) return false;
  ++counts_.stale;
  counts_.stale_bytes += event.key.size() + event.value.size();
  counts_.changes.NextRow();
  return true;
}

void RowTask::NoteWritten(const Event& event) { AppendRow(event, "false"); }

void RowTask::NoteCleared(const Event& event) {
  constexpr std::size_t kBytesAroundKey = 24;
  cleared_bytes_ += event.key.size() + kBytesAroundKey;
  if (event.input == kDelete) ++counts_.deleted;
  if (event.input == kMoveOut) ++counts_.moved;
  AppendRow(event, "true");
}

void RowTask::AppendRow(const Event& event, std::string_view deleted) {
  if (!event.line.empty()) rows_ += event.line;
  output_.TakeOffered(rows_);
  if (!output_.wants(OutputFormat::kCsv)) return;
  std::span<const std::string_view> fields = decoder_.Decode(event.key, event.value);
  if (marks_deletes_) {
    fields_.assign(fields.begin(), fields.end());
    fields_.push_back(deleted);
    fields = fields_;
  }
  input::AppendCsvRow(fields, rows_);
}

}  // namespace weir::tool
