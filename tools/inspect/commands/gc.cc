// `weir gc` and `weir delete`.

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "snapshot/repository/collector.h"
#include "tools/common/console.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/input/arguments.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/roots_below.h"
#include "tools/inspect/commands/writing.h"
#include "tools/inspect/rewrite/delete.h"

namespace weir::tool {
namespace {

struct GcFlags {
  std::string uri;
  std::optional<std::chrono::milliseconds> grace_period;
  bool dry_run = false;
  bool json = false;
};

struct DeleteOptions {
  std::string uri;
  rewrite::Deletion deletion;
  bool json = false;
};

std::string AsJson(const CollectionPlan& plan, bool dry_run) {
  JsonWriter json;
  json.BeginObject().Key("dry_run").Bool(dry_run).Key("bytes").Number(plan.bytes());
  json.Key("files").BeginArray();
  for (const ObjectInfo& file : plan.garbage) {
    json.BeginObject().Key("name").String(file.name).Key("bytes").Number(file.size).EndObject();
  }
  json.EndArray().Key("unfinished_uploads").BeginArray();
  for (const UnfinishedUpload& upload : plan.unfinished) json.String(upload.name);
  json.EndArray();
  for (const auto& [name, ids] : {std::pair("deleted", &plan.expired),
                                  {"abandoned", &plan.abandoned},
                                  {"running", &plan.running},
                                  {"held", &plan.held}}) {
    json.Key(name).BeginArray();
    for (const SnapshotId id : *ids) json.Number(id);
    json.EndArray();
  }
  json.Key("failures").BeginArray();
  for (const Status& failure : plan.failures) json.String(failure.message());
  return json.EndArray().EndObject().TakeLine();
}

std::string AsText(const CollectionPlan& plan, bool dry_run) {
  TextTable table("rl");
  for (const ObjectInfo& file : plan.garbage) table.Add({FormatBytes(file.size), file.name});
  for (const UnfinishedUpload& upload : plan.unfinished) table.Add({"unfinished", upload.name});
  std::string text = table.ToString("  ");
  if (!plan.expired.empty()) {
    // Their files go without saying.
    text = fmt::format("{} snapshot{} {}.\n", dry_run ? "Would delete" : "Deleted",
                       plan.expired.size() > 1 ? "s" : "", rewrite::FormatIds(plan.expired));
  }
  for (const SnapshotId id : plan.abandoned) {
    text += fmt::format("Snapshot {} was never finished, and {} given up.\n", id,
                        dry_run ? "would be" : "is");
  }
  for (const SnapshotId id : plan.running) {
    text += fmt::format("Snapshot {} may still be running, so its files stay.\n", id);
  }
  for (const SnapshotId id : plan.held) {
    text += fmt::format("Snapshot {} is held by a job that reads it in place, so its files stay.\n",
                        id);
  }
  return text + fmt::format("{} {} of {} and {}.\n", dry_run ? "Would remove" : "Removed",
                            FormatCount(plan.garbage.size(), "file"), FormatBytes(plan.bytes()),
                            FormatCount(plan.unfinished.size(), "unfinished upload"));
}

Status Report(const CollectionPlan& plan, bool dry_run, bool json) {
  WEIR_RETURN_IF_ERROR(Print((json ? AsJson : AsText)(plan, dry_run)));
  for (const Status& failure : plan.failures) PrintNote(failure.message());
  for (const Status& damage : plan.damage) PrintNote(damage.message());
  if (!plan.damage.empty())
    return {StatusCode::kCorruption, "every file that those may need was kept"};
  if (plan.failures.empty()) return {};
  return {plan.failures.front().code(), "some garbage may remain"};
}

Status Collect(const GcFlags& options) {
  RepositoryOptions settings;
  if (options.grace_period) {
    settings.grace_period = std::chrono::ceil<std::chrono::seconds>(*options.grace_period);
  }
  WEIR_ASSIGN_OR_RETURN(const Location location, Locate(options.uri, settings));
  Root& root = *location.root;
  WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> outcomes, root.ListOutcomes());
  WEIR_ASSIGN_OR_RETURN(const CollectionPlan plan,
                        options.dry_run ? PlanCollection(root, {}) : CollectGarbage(root, {}));
  if (outcomes.empty() && plan.abandoned.empty() && plan.running.empty() && plan.held.empty() &&
      plan.garbage.empty() && plan.unfinished.empty() && plan.damage.empty() &&
      plan.failures.empty()) {
    return Error(StatusCode::kNotFound, "there are no Weir snapshots in {}", Quote(options.uri));
  }
  return Report(plan, options.dry_run, options.json);
}

Status Delete(DeleteOptions& options) {
  if (IsFlinks(options.uri)) {
    return Error(StatusCode::kIncompatible,
                 "{} is Flink's, which alone knows who shares its files; dispose of a savepoint "
                 "with `flink savepoint -d`",
                 Quote(options.uri));
  }
  rewrite::Deletion& deletion = options.deletion;
  RepositoryOptions settings;
  settings.grace_period =
      std::max(settings.grace_period, std::chrono::ceil<std::chrono::seconds>(deletion.idle));
  WEIR_ASSIGN_OR_RETURN(const Location location, Locate(options.uri, settings));
  if (location.snapshot) deletion.snapshots.push_back({*location.snapshot, *location.snapshot});
  WEIR_ASSIGN_OR_RETURN(const CollectionPlan plan,
                        rewrite::DeleteSnapshots(location.root, deletion));
  return Report(plan, deletion.dry_run, options.json);
}

}  // namespace

Command GcCommand() {
  auto options = std::make_shared<GcFlags>();
  Command command = {.name = "gc",
                     .summary = "Remove the files that no snapshot and no running job needs",
                     .examples =
                         "  weir gc snaps --dry-run\n"
                         "  weir gc s3://bucket/job --grace-period 10m\n"};
  Flags& flags = command.flags;
  flags
      .Text("URI", "", "A directory or s3://bucket/prefix. Its complete snapshots all stay",
            options->uri)
      .required = true;
  flags.Switch("--dry-run", "Only list what would be removed", options->dry_run);
  flags.Parsed("--grace-period", "TIME",
               "Give up an unfinished snapshot that has stored nothing for this long (default 1h). "
               "If it is still running, it fails, and no other is harmed",
               options->grace_period, input::ParseDuration);
  AddJsonFlag(flags, options->json);
  command.run = [options] { return ListingRootsBelow(options->uri, Collect(*options)); };
  return command;
}

Command DeleteCommand() {
  auto options = std::make_shared<DeleteOptions>();
  Command command = {.name = "delete",
                     .summary = "Remove chosen snapshots, or all of a job that has ended",
                     .examples =
                         "  weir delete snaps/snapshots/7\n"
                         "  weir delete snaps --snapshots 1-12 --dry-run\n"
                         "  weir delete s3://bucket/app/snapshots/3 --job\n"};
  Flags& flags = command.flags;
  rewrite::Deletion& deletion = options->deletion;
  flags
      .Text("URI", "", "ROOT/snapshots/ID, or a directory or s3://bucket/prefix with --snapshots",
            options->uri)
      .required = true;
  flags.Parsed("--snapshots", "IDS", "The snapshots to delete, such as 3,5-9", deletion.snapshots,
               rewrite::ParseIdRanges);
  flags.Switch("--job", "Delete all snapshots of the jobs that took these", deletion.whole_jobs);
  flags.Parsed("--idle", "TIME",
               "Delete a job's newest snapshot only if the job has stored nothing for this long "
               "(default 1h), as a running one needs it",
               deletion.idle, input::ParseDuration);
  flags.Switch("--dry-run", "Only list what would be removed", deletion.dry_run);
  AddJsonFlag(flags, options->json);
  command.run = [options] { return ListingRootsBelow(options->uri, Delete(*options)); };
  return command;
}

}  // namespace weir::tool
