#include "tools/replay/bookmark.h"

#include "base/error.h"
#include "tools/input/csv_writer.h"
#include "tools/replay/output.h"
#include "tools/replay/row_codec.h"

namespace weir::tool {
namespace {

Status CheckSameFlag(std::string_view flag, const std::optional<std::string>& before,
                     const std::optional<std::string>& now) {
  if (before == now) return {};
  const auto spell = [&](const std::optional<std::string>& value) {
    return value ? fmt::format("{} {}", flag, Quote(*value)) : fmt::format("no {}", flag);
  };
  return Error(StatusCode::kIncompatible, "it was taken with {}, but this run has {}",
               spell(before), spell(now));
}

std::string JoinColumns(const std::vector<std::string>& names) {
  std::string list;
  input::AppendCsvRow(std::vector<std::string_view>(names.begin(), names.end()), list);
  list.pop_back();
  return list;
}

}  // namespace

Bookmark Bookmark::AtStart(const ReplayOptions& options, const input::RowReader& reader) {
  Bookmark bookmark = {.key = KeyNames(reader), .time_fingerprint = 0, .only_nanoseconds = true};
  if (const auto column = reader.selected().time) bookmark.time = reader.columns().names()[*column];
  if (options.window) bookmark.window = Spell(*options.window);
  if (options.output) bookmark.output = FullPathOf(*options.output);
  return bookmark;
}

Status Bookmark::Continue(const Bookmark& saved, const ReplayOptions& options) {
  WEIR_RETURN_IF_ERROR(CheckSameFlag("--key", JoinColumns(saved.key), JoinColumns(key)));
  WEIR_RETURN_IF_ERROR(CheckSameFlag("--window", saved.window, window));
  // Stored times mean nothing beside those of another column, and a TTL must start from one.
  if (saved.time || options.ttl) WEIR_RETURN_IF_ERROR(CheckSameFlag("--time", saved.time, time));
  if (options.stop_after.value_or(saved.rows) < saved.rows) {
    return Error(StatusCode::kInvalidArgument,
                 "it is already at row {}, and --stop-after counts from the start of the file",
                 saved.rows);
  }
  if (output && output == saved.output && HasContent(*output)) {
    return Error(StatusCode::kInvalidArgument,
                 "--output {} would replace the rows from before the snapshot, which this run "
                 "does not write again; move that file, or name another",
                 Quote(*options.output));
  }
  watermark = saved.watermark;
  only_nanoseconds = saved.only_nanoseconds;
  if (!output) output = saved.output;
  return {};
}

}  // namespace weir::tool
