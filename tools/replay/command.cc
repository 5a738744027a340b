#include "tools/replay/command.h"

#include <fmt/ranges.h>

#include <memory>
#include <utility>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/job/report.h"
#include "tools/job/root_check.h"
#include "tools/job/scratch_directory.h"
#include "tools/replay/comparison.h"
#include "tools/replay/filter_report.h"
#include "tools/replay/output.h"
#include "tools/replay/replay.h"
#include "tools/replay/skew_report.h"

namespace weir::tool {
namespace {

struct Report {
  // With --compare, some run has a filter even if the one that was asked for has none.
  const Measurement& filtered() const {
    return passes.runs.empty() ? passes.asked.measurement : passes.runs.back().measurement;
  }

  Comparison passes;  // Without --compare, only the one that was asked for.
  std::string input_name;
};

std::string FormatHeading(const ReplayOptions& options, const Report& report) {
  const std::string key = Printable(fmt::to_string(fmt::join(report.passes.asked.key_names, ", ")));
  std::string text =
      options.window ? fmt::format("Events per {} in windows of {}", key, Spell(*options.window))
                     : fmt::format("The latest row per {}", key);
  text += fmt::format(", from {}\n", report.input_name);
  text += fmt::format("{}, {} of memory", FormatCount(options.parallelism, "instance"),
                      FormatBytes(options.memory));
  if (options.local_disk) text += fmt::format(", {} of disk", FormatBytes(*options.local_disk));
  if (!options.compare) {
    text += options.write_through ? ", write-through on RocksDB" : ", write-back";
    if (!options.window) text += ", filter: " + NameOf(options.filter());
  }
  if (const auto& every = options.snapshot_every) {
    text += fmt::format(", a snapshot every {}{}", every->Describe(),
                        every->events > 0 ? "" : " of event time");
  }
  return text + "\n\n";
}

std::string FormatNotes(const ReplayOptions& options, const ReplayResult& result) {
  const Measurement& run = result.measurement;
  std::string text;
  if (result.skipped_lines > 0) {
    text += fmt::format("Skipped {} with no event: titles, further headers or tombstones.\n",
                        FormatCount(result.skipped_lines, "line"));
  }
  if (!result.uncompared.empty() && !options.window) {
    text += fmt::format(
        "These are about a message, and so are no content unless --content names them: {}\n",
        Printable(fmt::to_string(fmt::join(result.uncompared, ", "))));
  }
  if (options.restore) {
    text += fmt::format("Resumed after row {}. All figures but the keys cover this run only.\n",
                        FormatCount(result.first_row));
  }
  if (result.stopped) {
    text += fmt::format("Stopped after row {}.\n", FormatCount(result.first_row + run.events));
  }
  if (run.windows && run.windows->late > 0) {
    text += "Late events are in no window. A longer --out-of-order waits for more of them.\n";
    if (result.follows_end) {
      text +=
          "The end of an earlier run's input closed windows too. --stop-after keeps them open.\n";
    }
  }
  if (options.compare && !options.snapshot_every) {
    text +=
        "Both stores absorb repeats between snapshots: set --snapshot-every to your interval.\n";
  }
  if (options.compare && options.snapshots) {
    text += fmt::format("Only Weir's run with filter {} used --snapshots; the others began anew.\n",
                        NameOf(options.filter()));
  }
  if (options.compare && options.salt) text += "Only Weir's run salted hot keys.\n";
  if (options.snapshots) text += "The last snapshot is " + Printable(run.last_snapshot) + "\n";
  return text.empty() ? text : "\n" + text;
}

std::string FormatText(const ReplayOptions& options, const Report& report) {
  const Measurement& run = report.passes.asked.measurement;
  return FormatHeading(options, report) +
         (options.compare ? FormatComparison(report.passes.runs, report.passes.intervals)
                          : FormatRun(run)) +
         FormatVolatileColumns(report.filtered(), options) + FormatSkew(run, options.parallelism) +
         FormatNotes(options, report.passes.asked);
}

std::string FormatJson(const ReplayOptions& options, const Report& report) {
  const Measurement& run = report.passes.asked.measurement;
  JsonWriter json;
  WriteRun({NameOf(options.filter()), options.write_through, run}, json.BeginObject());
  json.Key("skipped_lines").Number(report.passes.asked.skipped_lines);
  json.Key("position").Number(report.passes.asked.first_row + run.events);
  if (options.snapshots) json.Key("last_snapshot").String(run.last_snapshot);
  WriteSkew(run, json);
  WriteVolatileColumns(report.filtered(), json);
  if (options.compare) WriteComparison(report.passes.runs, report.passes.intervals, json);
  return json.EndObject().TakeLine();
}

Status RunReplay(const ReplayOptions& options) {
  input::ByteSources sources;
  for (const std::string& file : options.files) {
    if (options.output) WEIR_RETURN_IF_ERROR(CheckOutput(*options.output, file));
    WEIR_ASSIGN_OR_RETURN(sources.emplace_back(), input::OpenSource(file));
  }
  if (options.snapshots) {
    WEIR_RETURN_IF_ERROR(CheckRootIsWritable(*options.snapshots).WithContext("--snapshots"));
  }
  std::optional<Snapshot> restore;
  if (options.restore) {
    WEIR_ASSIGN_OR_RETURN(restore, Snapshot::Load(*options.restore));
  }
  WEIR_ASSIGN_OR_RETURN(const auto scratch, ScratchDirectory::Create(options.work_directory));

  Report report = {{}, input::NameOf(sources)};
  if (options.compare) {
    WEIR_ASSIGN_OR_RETURN(report.passes,
                          Compare(options, std::move(sources), restore, scratch->path()));
  } else {
    WEIR_ASSIGN_OR_RETURN(report.passes.asked, Replay(options, std::move(sources), restore,
                                                      scratch->path(), "Replaying"));
  }
  if (!report.passes.asked.warning.empty()) PrintNote("warning: " + report.passes.asked.warning);
  const std::string text = options.json ? FormatJson(options, report) : FormatText(options, report);
  if (options.output != "-") return Print(text);
  PrintToStandardError(text);
  return {};
}

}  // namespace

Command ReplayCommand() {
  const auto options = std::make_shared<ReplayOptions>();
  Command command = {
      .name = "replay",
      .summary = "Run files of events through keyed state, and report what filters save",
      .examples =
          "  weir replay prices.csv --key sku,region --time updated --compare\n"
          "  weir replay prices.csv --key sku --snapshots snaps --stop-after 50000\n"
          "  weir replay prices.csv --key sku --snapshots snaps --restore snaps --parallelism 4\n"
          "  weir replay orders-*.json.gz --format debezium --key id --output changes.jsonl\n"
          "  kcat -C -b broker -t prices -J -e | weir replay - --key payload.sku --time ts\n"
          "  weir replay clicks.jsonl --key user --time at --window session:30m --output out.csv"};
  options->Declare(command.flags);
  command.check = [options] { return options->Check(); };
  command.run = [options] { return RunReplay(*options); };
  return command;
}

}  // namespace weir::tool
