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
#include "tools/replay/output.h"
#include "tools/replay/repeatable_source.h"
#include "tools/replay/replay.h"
#include "tools/replay/skew_report.h"

namespace weir::tool {
namespace {

struct Report {
  std::string input_name;
  ReplayResult asked;  // The run that the flags describe.
  std::vector<ComparedRun> compared;
};

// The settings that --compare runs, in the order of its columns.
std::vector<ReplayOptions> Variants(const ReplayOptions& options) {
  std::vector<Filter> filters = {Filter::kNone};
  if (!options.window) {
    filters.push_back(options.filter() == Filter::kNone ? Filter::kContent : options.filter());
  }
  std::vector<ReplayOptions> variants;
  for (const bool write_through : {true, false}) {
    for (const Filter filter : filters) {
      ReplayOptions& variant = variants.emplace_back(options);
      variant.write_through = write_through;
      variant.named_filter = filter;
    }
  }
  return variants;
}

// Only the run that was asked for writes the user's output and snapshots. It comes last, because
// its retention may remove the snapshot from which the others restore.
Status Compare(const ReplayOptions& options, const input::ByteSource& source,
               const std::optional<Snapshot>& restore, const std::string& directory,
               Report& report) {
  std::vector<ReplayOptions> variants = Variants(options);
  report.compared.resize(variants.size());
  std::size_t passes = 0;
  for (const bool asked : {false, true}) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      ReplayOptions& variant = variants[i];
      if (asked != (variant.filter() == options.filter() &&
                    variant.write_through == options.write_through)) {
        continue;
      }
      WEIR_ASSIGN_OR_RETURN(const auto scratch, ScratchDirectory::Create(directory));
      variant.discard_output = !asked;
      if (variant.write_through) variant.snapshots.reset();
      if (!asked && variant.snapshots) variant.snapshots = scratch->path() + "/snapshots";
      std::unique_ptr<input::ByteSource> copy = source.Reopen();
      if (!copy) return Error(StatusCode::kIoError, "cannot read {} again", source.name());
      WEIR_ASSIGN_OR_RETURN(report.asked,
                            Replay(variant, std::move(copy), restore, scratch->path(),
                                   fmt::format("Run {} of {}", ++passes, variants.size())));
      report.compared[i] = {NameOf(variant.filter()), variant.write_through,
                            report.asked.measurement};
    }
  }
  return CheckSameResults(report.compared);
}

std::string FormatHeading(const ReplayOptions& options, const Report& report) {
  const std::string key = Printable(fmt::to_string(fmt::join(report.asked.key_names, ", ")));
  std::string text =
      options.window ? fmt::format("Events per {} in windows of {}", key, Spell(*options.window))
                     : fmt::format("The latest row per {}", key);
  text += fmt::format(", from {}\n", report.input_name);
  text += fmt::format("{}, {} of memory", FormatCount(options.parallelism, "instance"),
                      FormatBytes(options.memory));
  if (!options.compare) {
    text += options.write_through ? ", write-through on RocksDB" : ", write-back";
    if (!options.window) text += ", filter: " + NameOf(options.filter());
  }
  return text + "\n\n";
}

std::string FormatNotes(const ReplayOptions& options, const ReplayResult& result) {
  const Measurement& run = result.measurement;
  std::string text;
  if (result.skipped_lines > 0) {
    text += fmt::format("Skipped {} of titles or further headers.\n",
                        FormatCount(result.skipped_lines, "line"));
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
        "Write-back absorbs repeats between snapshots: set --snapshot-every to your interval.\n";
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
  const Measurement& run = report.asked.measurement;
  return FormatHeading(options, report) +
         (options.compare ? FormatComparison(report.compared) : FormatRun(run)) +
         FormatSkew(run, options.parallelism) + FormatNotes(options, report.asked);
}

std::string FormatJson(const ReplayOptions& options, const Report& report) {
  const Measurement& run = report.asked.measurement;
  JsonWriter json;
  WriteRun({NameOf(options.filter()), options.write_through, run}, json.BeginObject());
  json.Key("skipped_lines").Number(report.asked.skipped_lines);
  json.Key("position").Number(report.asked.first_row + run.events);
  if (options.snapshots) json.Key("last_snapshot").String(run.last_snapshot);
  WriteSkew(run, json);
  if (options.compare) WriteComparison(report.compared, json);
  return json.EndObject().TakeLine();
}

Status RunReplay(const ReplayOptions& options) {
  if (options.output) WEIR_RETURN_IF_ERROR(CheckOutput(*options.output, options.file));
  WEIR_ASSIGN_OR_RETURN(auto source, input::OpenSource(options.file));
  if (options.snapshots) {
    WEIR_RETURN_IF_ERROR(CheckRootIsWritable(*options.snapshots).WithContext("--snapshots"));
  }
  std::optional<Snapshot> restore;
  if (options.restore) {
    WEIR_ASSIGN_OR_RETURN(restore, Snapshot::Load(*options.restore));
  }
  WEIR_ASSIGN_OR_RETURN(const auto scratch, ScratchDirectory::Create(options.work_directory));

  Report report = {.input_name = source->name()};
  if (options.compare) {
    WEIR_ASSIGN_OR_RETURN(source, MakeRepeatable(std::move(source), scratch->path() + "/input"));
    WEIR_RETURN_IF_ERROR(Compare(options, *source, restore, scratch->path(), report));
  } else {
    WEIR_ASSIGN_OR_RETURN(
        report.asked, Replay(options, std::move(source), restore, scratch->path(), "Replaying"));
  }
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
      .summary = "Run a file of events through keyed state, and report what filters save",
      .examples =
          "  weir replay prices.csv --key sku,region --time updated --compare\n"
          "  weir replay prices.csv --key sku --snapshots snaps --stop-after 50000\n"
          "  weir replay prices.csv --key sku --snapshots snaps --restore snaps --parallelism 4\n"
          "  weir replay clicks.jsonl --key user --time at --window session:30m --output out.csv"};
  options->Declare(command.flags);
  command.check = [options] { return options->Check(); };
  command.run = [options] { return RunReplay(*options); };
  return command;
}

}  // namespace weir::tool
