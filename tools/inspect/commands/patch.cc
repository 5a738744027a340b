#include <memory>

#include "base/check.h"
#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/diff_printer.h"
#include "tools/inspect/commands/writing.h"
#include "tools/inspect/rewrite/patch/flink_patch.h"
#include "tools/inspect/rewrite/patch/snapshot_patch.h"

namespace weir::tool {
namespace {

using rewrite::PatchReport;

struct PatchFlags {
  std::string uri;
  std::string file;
  std::string to;
  rewrite::EditDefaults defaults;
  std::vector<std::string> dropped_states;
  std::vector<std::string> dropped_operators;
  input::TextEncoding encoding;
  query::Paths paths = query::Paths::kNearby;
  bool json = false;
};

Result<PatchReport> Apply(rewrite::Patch& patch, const PatchFlags& options, ProgressBar& bar) {
  for (const std::string& name : options.dropped_operators) {
    WEIR_RETURN_IF_ERROR(patch.DropOperator(name));
  }
  for (const std::string& name : options.dropped_states) {
    WEIR_RETURN_IF_ERROR(patch.DropState(options.defaults.operator_name, name));
  }
  bool has_lines = false;
  const auto add = [&](std::string_view entry, std::uint64_t line) {
    has_lines = true;
    return patch.Add(entry, line, options.defaults);
  };
  if (!options.file.empty()) {
    WEIR_RETURN_IF_ERROR(ForEachEntry(options.file, options.encoding, bar, add));
    // More likely the trace of a query that found nothing than a wish for a copy.
    if (!has_lines) return Status(StatusCode::kInvalidArgument, "the patch has no lines");
  }
  WEIR_RETURN_IF_ERROR(patch.Finish());
  return std::move(patch.report());
}

Result<SnapshotInfo> Write(const PatchFlags& options, std::optional<PatchReport>& report) {
  ProgressBar bar("patch");
  if (IsFlinks(options.uri)) {
    WEIR_ASSIGN_OR_RETURN(const auto source, OpenFlinks(options.uri, options.paths));
    return WriteSavepointTo(
        options.to, *source, bar, [&](rewrite::SavepointDraft& draft) -> Status {
          WEIR_ASSIGN_OR_RETURN(report, Apply(*rewrite::PatchFlinkState(draft), options, bar));
          return {};
        });
  }
  WEIR_ASSIGN_OR_RETURN(const auto source, query::Source::Open(options.uri));
  WEIR_RETURN_IF_ERROR(source->RequireRewritableParts());
  return WriteTo(options.to, bar, [&](rewrite::Draft& draft) -> Status {
    WEIR_ASSIGN_OR_RETURN(report, Apply(*rewrite::PatchSnapshot(*source, draft), options, bar));
    WEIR_ASSIGN_OR_RETURN(const Location named, Locate(options.uri));
    return draft.TakeRestFrom(*source, /*as_newest=*/!named.snapshot);
  });
}

void WarnOfIdleLines(const PatchReport::Counts& counts) {
  if (counts.absent > 0) {
    PrintNote(fmt::format("{} found no entry to delete, the first being line {}",
                          FormatCount(counts.absent, "line"), counts.first_absent_line));
  }
  if (counts.expired > 0) {
    PrintNote(fmt::format("{} had expired by the snapshot's clocks, and will not be seen",
                          FormatCount(counts.expired, "value")));
  }
}

Status PrintAsText(const PatchReport& report, const SnapshotInfo& written) {
  std::string text;
  for (const auto& [operator_name, state] : report.dropped()) {
    text += fmt::format("Dropped {}operator {}.\n", state ? "state " + Quote(*state) + " of " : "",
                        Quote(operator_name));
  }
  const auto& [added, changed, removed] = report.counts().by_change;
  text += fmt::format("{} added, {} changed, {} removed, {} unchanged\n", FormatCount(added),
                      FormatCount(changed), FormatCount(removed),
                      FormatCount(report.counts().unchanged));
  return Print(text + DescribeWritten(written));
}

Status PrintAsJson(const PatchReport& report, const SnapshotInfo& written) {
  const PatchReport::Counts& counts = report.counts();
  const auto& [added, changed, removed] = counts.by_change;
  JsonWriter json;
  WriteWritten(written, json.BeginObject());
  json.Key("added").Number(added).Key("changed").Number(changed).Key("removed").Number(removed);
  json.Key("unchanged").Number(counts.unchanged).Key("absent").Number(counts.absent);
  json.Key("expired").Number(counts.expired).Key("dropped").BeginArray();
  for (const auto& [operator_name, state] : report.dropped()) {
    json.BeginObject().Key("operator").String(operator_name);
    if (state) json.Key("state").String(*state);
    json.EndObject();
  }
  return Print(json.EndArray().EndObject().TakeLine());
}

Status Patch(const PatchFlags& options) {
  std::optional<PatchReport> report;
  WEIR_ASSIGN_OR_RETURN(const SnapshotInfo written, Write(options, report));
  WEIR_CHECK(report.has_value());
  WarnOfIdleLines(report->counts());
  WEIR_RETURN_IF_ERROR(report->Tell(*NewDiffPrinter(options.json)));
  return (options.json ? PrintAsJson : PrintAsText)(*report, written);
}

void AddRepeatable(Flags& flags, std::string name, std::string help,
                   std::vector<std::string>& out) {
  flags.Add({.name = std::move(name),
             .value_name = "NAME",
             .help = std::move(help),
             .set =
                 [&out](std::string_view text) {
                   out.emplace_back(text);
                   return Status();
                 },
             .repeatable = true});
}

}  // namespace

Command PatchCommand() {
  auto options = std::make_shared<PatchFlags>();
  Command command = {
      .name = "patch",
      .summary = "Set or delete some entries, or drop a state or an operator, and keep all else",
      .examples =
          "  echo '{\"state\":\"sum\",\"key\":7,\"value\":42}' | weir patch snaps - --to snaps\n"
          "  weir query snaps --key 7 | weir patch snaps - --delete --to snaps\n"
          "  weir patch savepoint-1f2e --drop-state seen --to savepoint-smaller\n"};
  Flags& flags = command.flags;
  AddUriArgument(flags, "URI", Reads::kSavepointsToo, options->uri);
  flags.Text("FILE", "",
             "The entries to set, as `weir dump` prints them, and with \"delete\":true those to "
             "delete; - for standard input",
             options->file);
  AddDestinationFlag(flags, options->to).required = true;
  flags.Switch("--delete", "Delete the entries of FILE", options->defaults.deletes);
  AddRepeatable(flags, "--drop-state", "Remove this state, with its entries",
                options->dropped_states);
  AddRepeatable(flags, "--drop-operator", "Remove this operator, with its states",
                options->dropped_operators);
  flags.Text("--operator", "NAME",
             "The operator of --drop-state, and of lines that name none, if several have the state",
             options->defaults.operator_name);
  AddEncodingFlag(flags, options->encoding);
  AddFollowPathsFlag(flags, options->paths);
  flags.Switch("--json", "Print a line of JSON for each change, and one for the result",
               options->json);
  command.check = [&chosen = *options]() -> Status {
    const bool drops = !chosen.dropped_states.empty() || !chosen.dropped_operators.empty();
    if (!chosen.file.empty() || (drops && !chosen.defaults.deletes)) return {};
    return {StatusCode::kInvalidArgument,
            drops ? "--delete needs a FILE" : "give a FILE, --drop-state or --drop-operator"};
  };
  command.run = [options] { return Patch(*options); };
  return command;
}

}  // namespace weir::tool
