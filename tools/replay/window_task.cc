#include "tools/replay/window_task.h"

#include <vector>

#include "tools/common/json_writer.h"
#include "tools/replay/row_codec.h"

namespace weir::tool {

Status WindowTask::WriteHeader(const PipelineContext& context) {
  std::vector<std::string> header = KeyNames(context.reader);
  header.insert(header.end(), {"start", "end", "count"});
  return context.output.WriteHeader(header);
}

void WindowTask::AddTo(Measurement& measurement) const {
  Measurement::Windows sum = measurement.windows.value_or(Measurement::Windows());
  sum.closed += seen_.closed;
  sum.late += seen_.late;
  sum.digest += seen_.digest;
  measurement.windows = sum;
  const auto removals = measurement.removals.value_or(Measurement::Removals());
  measurement.written = measurement.events - sum.late - removals.deleted - removals.truncates;
}

Status WindowTask::Emit(std::string_view key, Window window, std::uint64_t count) {
  constexpr std::size_t kBufferBytes = 64 << 10;
  const std::int64_t result[] = {window.start, window.end, static_cast<std::int64_t>(count)};
  ++seen_.closed;
  cleared_bytes_ += 2 * (key.size() + sizeof result);  // The count and its timer.
  seen_.digest += DigestOf(key, {reinterpret_cast<const char*>(result), sizeof result});
  if (output_.wants(OutputFormat::kCsv)) {
    std::vector<std::string> fields = DecodeKey(key);
    for (const std::int64_t number : result) fields.push_back(std::to_string(number));
    input::AppendCsvRow(std::vector<std::string_view>(fields.begin(), fields.end()), rows_);
  } else if (output_.wants(OutputFormat::kJsonLines)) {
    JsonWriter json;
    json.BeginObject();
    auto name = output_.names().begin();
    for (const std::string& field : DecodeKey(key)) json.Key(*name++).String(field);
    for (const std::int64_t number : result) json.Key(*name++).Number(number);
    rows_ += json.EndObject().TakeLine();
  }
  return rows_.size() < kBufferBytes ? Status() : FlushRows();
}

Status WindowTask::CountLate(const Result<Arrival>& arrival) {
  if (arrival.ok() && *arrival == Arrival::kLate) ++seen_.late;
  return arrival.status();
}

}  // namespace weir::tool
