#include "tools/replay/options.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "tools/common/units.h"
#include "tools/input/arguments.h"
#include "tools/input/text.h"
#include "weir/key_groups.h"

namespace weir::tool {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;
constexpr std::uint32_t kMaxParallelism = 1024;  // Each instance may be on a thread at once.
constexpr std::uint64_t kLeastDiskPerInstance = 1 << 20;
constexpr std::int64_t kMaxWindowsPerEvent = 10'000'000;  // Weir's; RocksDB would try them all.
constexpr std::array<std::string_view, 4> kFilterNames = {"none", "content", "time", "both"};
constexpr std::array<std::string_view, 3> kWindowNames = {"tumbling", "sliding", "session"};

Result<Filter> ParseFilter(std::string_view text) {
  const auto* const found = std::ranges::find(kFilterNames, text);
  if (found != kFilterNames.end()) return static_cast<Filter>(found - kFilterNames.begin());
  return Error(kInvalid, "{} is not none, content, time or both", Quote(text));
}

Result<OutputFormat> ParseOutputFormat(std::string_view text) {
  if (text == "csv") return OutputFormat::kCsv;
  if (text == "jsonl") return OutputFormat::kJsonLines;
  return Error(kInvalid, "{} is neither csv nor jsonl", Quote(text));
}

Result<std::int64_t> ParseMilliseconds(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const auto duration, input::ParseDuration(text));
  return duration.count();
}

Result<std::int64_t> ParsePositiveMilliseconds(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const std::int64_t milliseconds, ParseMilliseconds(text));
  if (milliseconds > 0) return milliseconds;
  return Error(kInvalid, "the duration {} must be at least 1ms", Quote(text));
}

Result<WindowShape> ParseWindow(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t slash = text.find('/');
  const auto* const name = std::ranges::find(kWindowNames, text.substr(0, colon));
  const bool slides = slash != std::string_view::npos;
  if (colon == std::string_view::npos || name == kWindowNames.end() ||
      slides != (*name == "sliding")) {
    return Error(kInvalid, "{} is not like tumbling:1d, sliding:1d/6h or session:6h", Quote(text));
  }
  WindowShape window = {.kind = static_cast<WindowShape::Kind>(name - kWindowNames.begin())};
  WEIR_ASSIGN_OR_RETURN(window.size,
                        ParsePositiveMilliseconds(text.substr(0, slash).substr(colon + 1)));
  if (slides) {
    WEIR_ASSIGN_OR_RETURN(window.slide, ParsePositiveMilliseconds(text.substr(slash + 1)));
    if (window.size / window.slide > kMaxWindowsPerEvent) {
      return Error(kInvalid, "{} puts each event in more than {} windows", Quote(text),
                   kMaxWindowsPerEvent);
    }
  }
  return window;
}

Result<std::uint64_t> ParseBudget(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t bytes, input::ParseSize(text));
  if (bytes >= 4096) return bytes;
  return Error(kInvalid, "{} is only {} bytes; give a unit, as in 512M", Quote(text), bytes);
}

}  // namespace

std::string NameOf(Filter filter) { return std::string(kFilterNames[static_cast<int>(filter)]); }

std::string Spell(const WindowShape& window) {
  const auto& [kind, size, slide] = window;
  return fmt::format("{}:{}{}", kWindowNames[static_cast<int>(kind)], SpellMilliseconds(size),
                     kind == WindowShape::Kind::kSliding ? "/" + SpellMilliseconds(slide) : "");
}

void ReplayOptions::Declare(Flags& flags) {
  using input::ParseColumnList;
  flags.Add({.name = "FILE",
             .help = "CSV, JSON Lines or a Kafka dump, plain or compressed; several are one "
                     "stream, and - is standard input",
             .set =
                 [this](std::string_view path) {
                   files.emplace_back(path);
                   return path.empty() ? Status(kInvalid, "the name is empty") : Status();
                 },
             .required = true,
             .repeatable = true});
  flags
      .Parsed("--key", "COLS", "The columns of the key, such as sku,region or repo.id", key,
              ParseColumnList)
      .required = true;
  flags.Text("--time", "COL", "The column of the event time", time);
  flags.Parsed("--date-order", "dmy|mdy", "How to read a date such as 03/04/2024", date_order,
               input::ParseDateOrder);
  flags.Parsed("--encoding", "NAME", "The file's encoding, such as windows-1252 [UTF-8]", encoding,
               input::ParseEncoding);
  flags.Parsed("--format", "NAME",
               "debezium for change events; csv, jsonl, kcat or console [by the text]", format,
               input::ParseFormat);
  flags.Parsed("--columns", "NAMES", "The columns of CSV that has no header", columns,
               ParseColumnList);
  flags.Parsed("--separator", "TEXT",
               "That of CSV, or the console consumer's key.separator [by the text]", separator,
               input::ParseSeparator);
  flags.Parsed("--content", "COLS", "The columns that count as a change [all but key and time]",
               content, ParseColumnList);
  flags.Parsed("--ignore", "COLS", "Columns that do not count as a change", ignore,
               ParseColumnList);
  flags.Parsed("--filter", "KIND", "Skip rows by none, content, time or both [content]",
               named_filter, ParseFilter);
  flags.Parsed("--ttl", "DURATION", "Expire a key this long after its last event", ttl,
               ParsePositiveMilliseconds);
  flags.Parsed("--index", "COLS", "Columns by which queries can skip files", index,
               ParseColumnList);

  flags.Parsed("--window", "SHAPE", "Count events in tumbling:1d, sliding:1d/6h or session:6h",
               window, ParseWindow);
  flags.Parsed("--out-of-order", "DURATION", "How far the watermark trails the highest time [0]",
               out_of_order, ParseMilliseconds);
  flags.Number<std::uint32_t>("--salt", "K", "Spread each hot key's windows over K instances", salt,
                              1, kMaxKeyGroups);

  flags.Number<std::uint32_t>("--parallelism", "N", "Instances, which run side by side [1]",
                              parallelism, 1, kMaxParallelism);
  flags.Number<std::uint32_t>("--max-parallelism", "N", "The number of key groups [128]",
                              key_groups, 1, kMaxKeyGroups);
  flags.Parsed("--memory", "SIZE", "The budget that all backends share [256M]", memory,
               ParseBudget);
  flags.Parsed("--local-disk", "SIZE",
               "A limit on working files; the rest is read from --snapshots", local_disk,
               ParseBudget);
  flags.Text("--work-dir", "DIR", "Where working files go [$TMPDIR or /tmp]", work_directory);
  flags.Switch("--write-through", "Run on a RocksDB database, as a baseline", write_through);

  flags.Parsed("--snapshot-every", "INTERVAL",
               "Freeze and drain after so many events, or so much event time, as in 10m",
               snapshot_every, SnapshotInterval::Parse);
  flags.Text("--snapshots", "URI", "Store snapshots in a directory or s3://bucket/prefix",
             snapshots);
  flags.Number<std::uint32_t>("--retain", "N", "How many snapshots to keep; 0 for all [3]", retain,
                              0);
  flags.Text("--restore", "URI", "Resume from a snapshot, or the newest in a root", restore);
  flags.Number<std::uint64_t>("--stop-after", "EVENTS", "Snapshot after this row, and exit",
                              stop_after, 0);

  flags.Text("--output", "FILE", "Write the changed rows, or the windows, as CSV or to FILE.jsonl",
             output);
  flags.Parsed("--output-format", "csv|jsonl", "The format of --output [by its name]",
               named_output_format, ParseOutputFormat);
  flags.Switch("--compare", "Run on RocksDB and on Weir, with and without the filter", compare);
  flags.Switch("--json", "Print the report as one JSON object", json);
}

OutputFormat ReplayOptions::output_format() const {
  const std::string name = input::FoldName(output.value_or(""));
  const bool is_json = name.ends_with(".jsonl") || name.ends_with(".ndjson");
  return named_output_format.value_or(is_json ? OutputFormat::kJsonLines : OutputFormat::kCsv);
}

Status ReplayOptions::Check() const {
  const bool is_session = window && window->kind == WindowShape::Kind::kSession;
  const std::initializer_list<std::pair<bool, const char*>> faults = {
      {window && filter() != Filter::kNone, "--window counts every event, so it takes no --filter"},
      {window && !content.empty(), "--window counts every event, so it takes no --content"},
      {window && !ignore.empty(), "--window counts every event, so it takes no --ignore"},
      {std::ranges::count(files, "-") > 1, "standard input can be read only once"},
      {!columns.empty() && format && format != input::Format::kCsv,
       "--columns is for CSV, so it takes no other --format"},
      {snapshot_every && snapshot_every->milliseconds > 0 && !time,
       "a duration for --snapshot-every needs --time, the column of the event time"},
      {named_output_format && !output, "--output-format needs --output"},
      {window && !index.empty(), "--window keeps no rows, so it takes no --index"},
      {window && ttl, "--window removes its state as windows close, so it takes no --ttl"},
      {window && !time, "--window needs --time, the column of the event time"},
      {ChecksTime(filter()) && !time, "this --filter needs --time, the column of the event time"},
      {ttl && !time, "--ttl needs --time, the column of the event time"},
      {date_order && !time, "--date-order needs --time, the column of the event time"},
      {out_of_order && !window && !ttl, "--out-of-order needs --window or --ttl"},
      {salt && !window, "--salt needs --window: the latest row depends on the order of events"},
      {salt && is_session,
       "--salt needs tumbling or sliding windows: a session's bounds depend on all events of its "
       "key, so they cannot be split"},
      {write_through && snapshots,
       "--write-through runs on RocksDB, whose checkpoints are no snapshots of Weir, so it takes "
       "no --snapshots; use --compare in its place"},
      {write_through && !compare && !index.empty(),
       "--write-through runs on RocksDB, whose files have no pruning filters, so it takes no "
       "--index; use --compare in its place"},
      {write_through && !compare && salt,
       "--write-through runs on RocksDB, which counts in one phase, so it takes no --salt; use "
       "--compare in its place"},
      {local_disk && write_through,
       "--write-through runs on RocksDB, whose files cannot leave the disk, so it takes no "
       "--local-disk"},
      {local_disk && compare,
       "--compare runs on RocksDB too, whose files cannot leave the disk, so it takes no "
       "--local-disk"},
      {local_disk && !snapshots,
       "--local-disk needs --snapshots, since only files that a snapshot holds can leave the disk"},
      {retain && !snapshots, "--retain needs --snapshots"}};
  for (const auto& [applies, message] : faults) {
    if (applies) return {kInvalid, message};
  }
  if (local_disk && *local_disk < kLeastDiskPerInstance * parallelism) {
    return Error(kInvalid, "--local-disk must be at least {} for each instance",
                 FormatBytes(kLeastDiskPerInstance));
  }
  if (parallelism <= key_groups) return {};
  return Error(kInvalid, "--parallelism {} is above --max-parallelism, which is {}", parallelism,
               key_groups);
}

}  // namespace weir::tool
