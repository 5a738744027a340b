#include "tools/inspect/rewrite/import.h"

#include <memory>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/writing.h"
#include "tools/inspect/rewrite/changes.h"

namespace weir::tool {
namespace {

struct ImportFlags {
  std::string file;
  input::TextEncoding encoding;
  std::string like;
  std::string to;
  bool allow_removal = false;
  bool json = false;
};

// How the new snapshot differs from one whose place it takes.
struct Comparison {
  std::string uri;
  std::vector<rewrite::StateChanges> states;
};

Status RefuseLargeRemovals(const Comparison& comparison) {
  std::string losses;
  for (const rewrite::StateChanges& state : comparison.states) {
    if (2 * state.removed <= state.before) continue;
    losses += fmt::format("\n  {} of the {} of state {} of operator {}", FormatCount(state.removed),
                          FormatCount(state.before, "line"), Quote(state.state),
                          Quote(state.operator_name));
  }
  if (losses.empty()) return {};
  return Error(
      StatusCode::kInvalidArgument,
      "nothing was written, as the input lacks over half of a state of {}:{}\nThe input "
      "must give all entries, also the unchanged ones. To remove these, add --allow-removal",
      Printable(comparison.uri), losses);
}

// The newest snapshot of the destination, unless it is `like`. A restore from there would give it.
std::unique_ptr<query::Source> OpenSuperseded(const std::string& to, const query::Source& like) {
  Result<std::unique_ptr<query::Source>> newest = query::Source::Open(to);
  if (!newest.ok() || (*newest)->stored() == nullptr) return nullptr;
  if ((*newest)->stored()->manifest.attempt == like.stored()->manifest.attempt) return nullptr;
  return *std::move(newest);
}

Result<std::vector<Comparison>> CheckChanges(query::Source& like, const rewrite::Draft& draft,
                                             bool input_is_empty, const ImportFlags& options) {
  const std::unique_ptr<query::Source> superseded = OpenSuperseded(options.to, like);
  std::vector<Comparison> comparisons;
  for (query::Source* earlier : {&like, superseded.get()}) {
    if (earlier == nullptr) continue;
    auto changes = rewrite::CountChanges(*earlier, draft);
    if (!changes.ok()) {
      const Status unknown = changes.status().WithContext(
          fmt::format("what the input removes from {} is not known", Printable(earlier->uri())));
      // A snapshot that cannot be read is no loss, and may be why `like` is an older one.
      if (earlier == &like && (input_is_empty || !options.allow_removal)) {
        return Error(unknown.code(), "{}; to import all the same, add --allow-removal",
                     unknown.message());
      }
      PrintNote(unknown.message());
      continue;
    }
    // No lines are more likely the trace of a failed dump than a wish to lose all state.
    if (input_is_empty && earlier == &like && !changes->empty()) {
      return Status(StatusCode::kInvalidArgument,
                    "the input is empty, though the --like snapshot has entries");
    }
    comparisons.push_back({earlier->uri(), *std::move(changes)});
    if (!options.allow_removal) WEIR_RETURN_IF_ERROR(RefuseLargeRemovals(comparisons.back()));
  }
  return comparisons;
}

std::string AsText(const Comparison& comparison) {
  const std::string heading = "Compared with " + Printable(comparison.uri);
  if (comparison.states.empty()) return heading + ", nothing is added, changed or removed.\n";
  TextTable table("llrrrr");
  table.Add({"Operator", "State", "Before", "Added", "Changed", "Removed"});
  for (const rewrite::StateChanges& state : comparison.states) {
    table.Add({state.operator_name, state.state, FormatCount(state.before),
               FormatCount(state.added), FormatCount(state.changed), FormatCount(state.removed)});
  }
  return heading + ":\n" + table.ToString("  ");
}

void Write(const Comparison& comparison, JsonWriter& json) {
  json.BeginObject().Key("uri").String(comparison.uri).Key("states").BeginArray();
  for (const rewrite::StateChanges& state : comparison.states) {
    json.BeginObject().Key("operator").String(state.operator_name).Key("state").String(state.state);
    json.Key("before").Number(state.before).Key("added").Number(state.added);
    json.Key("changed").Number(state.changed).Key("removed").Number(state.removed).EndObject();
  }
  json.EndArray().EndObject();
}

Status Import(const ImportFlags& options) {
  ProgressBar bar("import");
  WEIR_ASSIGN_OR_RETURN(const auto like, query::Source::Open(options.like));
  WEIR_RETURN_IF_ERROR(like->RequireRewritableParts());

  rewrite::Imported imported;
  std::vector<Comparison> comparisons;
  const auto fill = [&](rewrite::Draft& draft) -> Status {
    rewrite::Importer importer(*like, draft);
    WEIR_RETURN_IF_ERROR(
        ForEachEntry(options.file, options.encoding, bar,
                     [&](auto entry, auto line) { return importer.Add(entry, line); }));
    WEIR_ASSIGN_OR_RETURN(imported, importer.Finish());
    WEIR_ASSIGN_OR_RETURN(comparisons, CheckChanges(*like, draft, imported.entries == 0, options));
    return {};
  };
  WEIR_ASSIGN_OR_RETURN(const SnapshotInfo written, WriteTo(options.to, bar, fill));

  if (imported.expired > 0) {
    PrintNote(
        fmt::format("{} had expired by the clocks of the --like snapshot, and will not be seen",
                    FormatCount(imported.expired, "value")));
  }
  if (!options.json) {
    std::string text = fmt::format("Read {}.\n", FormatCount(imported.entries, "line"));
    for (const Comparison& comparison : comparisons) text += AsText(comparison);
    return Print(text + DescribeWritten(written));
  }
  JsonWriter json;
  WriteWritten(written, json.BeginObject());
  json.Key("entries").Number(imported.entries).Key("expired").Number(imported.expired);
  json.Key("compared_with").BeginArray();
  for (const Comparison& comparison : comparisons) Write(comparison, json);
  return Print(json.EndArray().EndObject().TakeLine());
}

}  // namespace

Command ImportCommand() {
  auto options = std::make_shared<ImportFlags>();
  Command command = {.name = "import",
                     .summary = "Make a snapshot of the lines of a dump, such as an edited one",
                     .examples =
                         "  weir dump snaps > state.jsonl\n"
                         "  weir import state.jsonl --like snaps --to repaired\n"};
  Flags& flags = command.flags;
  flags
      .Text("FILE", "",
            "All entries, as `weir dump` prints them, in any order; - for standard input",
            options->file)
      .required = true;
  flags
      .Text("--like", "URI",
            "The snapshot whose states, schemas, key groups and clocks to use. None of its entries "
            "is taken",
            options->like)
      .required = true;
  AddDestinationFlag(flags, options->to).required = true;
  AddEncodingFlag(flags, options->encoding);
  flags.Switch("--allow-removal", "Write the snapshot even if it lacks over half of a state",
               options->allow_removal);
  AddJsonFlag(flags, options->json);
  command.run = [options] { return Import(*options); };
  return command;
}

}  // namespace weir::tool
