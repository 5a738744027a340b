#include "tools/replay/bookmark.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "tools/input/arguments.h"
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

// Whether rows are all of what a line says. Format 1 knew no others.
bool IsPlain(const std::optional<std::string>& format) {
  return !format || format == "csv" || format == "jsonl";
}

}  // namespace

Bookmark Bookmark::AtStart(const ReplayOptions& options, const input::RowReader& reader) {
  Bookmark bookmark = {.key = KeyNames(reader), .time_fingerprint = 0, .only_nanoseconds = true};
  if (const auto column = reader.selected().time) bookmark.time = reader.columns().names()[*column];
  if (options.window) bookmark.window = Spell(*options.window);
  if (options.output) bookmark.output = FullPathOf(*options.output);
  bookmark.format = input::NameOf(reader.format());
  return bookmark;
}

Status Bookmark::Continue(const Bookmark& saved, const ReplayOptions& options) {
  if (!IsPlain(saved.format) || !IsPlain(format)) {
    WEIR_RETURN_IF_ERROR(CheckSameFlag("--format", saved.format, format));
  }
  WEIR_RETURN_IF_ERROR(
      CheckSameFlag("--key", input::SpellColumnList(saved.key), input::SpellColumnList(key)));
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

void Bookmark::Steer(input::RowReaderOptions& reading) const {
  reading.detects_kafka = false;
  if (reading.format || IsPlain(format)) return;
  if (const Result<input::Format> known = input::ParseFormat(*format); known.ok())
    reading.format = *known;
}

void Bookmark::MoveTo(const input::RowReader& reader) {
  const input::Position position = reader.position();
  rows = position.rows;
  fingerprint = position.fingerprint;
  if (const auto& now = reader.opened(); now.size() != opened.size())
    opened.assign(now.begin(), now.end());
}

Status Bookmark::CheckReadAlike(const Bookmark& saved) const {
  if (opened != saved.opened) {
    const auto spell = [](const std::vector<std::string>& objects) {
      return objects.empty() ? "no object" : Quote(fmt::to_string(fmt::join(objects, ", ")));
    };
    return Error(StatusCode::kIncompatible,
                 "its rows have the fields of {} as columns, but this run's paths lead into {}",
                 spell(saved.opened), spell(opened));
  }
  if (saved.is_of_format_1() || !saved.time || saved.time_fingerprint == time_fingerprint)
    return {};
  return Error(StatusCode::kIncompatible,
               "this run reads other times from its first {} rows; it needs the same "
               "--date-order, and the same unit of epoch times",
               saved.rows);
}

}  // namespace weir::tool
