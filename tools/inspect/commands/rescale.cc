#include "tools/inspect/rewrite/rescale.h"

#include <memory>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/writing.h"
#include "tools/inspect/flink/lookup.h"
#include "tools/inspect/rewrite/flink/regroup.h"

namespace weir::tool {
namespace {

using rewrite::InstancePlan;
using rewrite::OperatorPlan;

struct RescaleFlags {
  std::string uri;
  rewrite::Scale scale;
  std::string to;
  query::Paths paths = query::Paths::kNearby;
  bool json = false;
};

std::string AsText(const OperatorPlan& op) {
  const std::size_t parallelism = op.instances.size();
  std::string text = fmt::format("Operator {}: parallelism {} to {}, ", Quote(op.name),
                                 op.old_parallelism, parallelism);
  text += op.regroups() ? fmt::format(
                              "{} to {} key groups; every key is rewritten, and sizes are "
                              "estimates\n\n",
                              op.old_key_groups, op.key_groups)
                        : FormatCount(op.key_groups, "key group") + "; no key is rewritten\n\n";
  TextTable table("rlrrrrr");
  table.Add(
      {"Instance", "Key groups", "Keyed state", "Files", "To fetch", "Operator entries", "Size"});
  for (std::size_t i = 0; i < parallelism; ++i) {
    const InstancePlan& instance = op.instances[i];
    table.Add({std::to_string(i), FormatGroups(instance.groups), FormatBytes(instance.bytes),
               op.regroups() ? "-" : FormatCount(instance.files),
               op.regroups() ? "-" : FormatBytes(instance.file_bytes),
               FormatCount(instance.operator_entries), FormatBytes(instance.operator_bytes)});
  }
  text += table.ToString("  ") + '\n';
  for (const UnionSize& list : op.unions) {
    text +=
        fmt::format("  Union list {}: {} entries x {} instances = {} entries, {} once restored\n",
                    Quote(list.name), FormatCount(list.entries), parallelism,
                    FormatCount(list.entries * parallelism), FormatBytes(list.bytes * parallelism));
  }
  if (!op.union_limit.ok()) {
    text += fmt::format("  A restore will be refused at the default limit: {}\n",
                        op.union_limit.message());
  }
  return text;
}

void Write(const OperatorPlan& op, JsonWriter& json) {
  const std::size_t parallelism = op.instances.size();
  json.BeginObject().Key("operator").String(op.name);
  json.Key("old_parallelism").Number(op.old_parallelism).Key("parallelism").Number(parallelism);
  json.Key("old_max_parallelism").Number(op.old_key_groups);
  json.Key("max_parallelism").Number(op.key_groups).Key("instances").BeginArray();
  for (std::size_t i = 0; i < parallelism; ++i) {
    const InstancePlan& instance = op.instances[i];
    WriteGroups(instance.groups, json.BeginObject().Key("subtask").Number(i));
    json.Key("bytes").Number(instance.bytes);
    if (!op.regroups()) {
      json.Key("files").Number(instance.files).Key("file_bytes").Number(instance.file_bytes);
    }
    json.Key("operator_entries").Number(instance.operator_entries);
    json.Key("operator_bytes").Number(instance.operator_bytes).EndObject();
  }
  json.EndArray().Key("unions").BeginArray();
  for (const UnionSize& list : op.unions) {
    json.BeginObject().Key("state").String(list.name);
    json.Key("entries").Number(list.entries).Key("bytes").Number(list.bytes);
    json.Key("restored_entries").Number(list.entries * parallelism);
    json.Key("restored_bytes").Number(list.bytes * parallelism).EndObject();
  }
  json.EndArray().Key("over_union_limit").Bool(!op.union_limit.ok()).EndObject();
}

// Ends the output, whose object is open if it is JSON.
Status PrintOutcome(const std::optional<SnapshotInfo>& written, JsonWriter* json) {
  if (json == nullptr) {
    return Print(written ? DescribeWritten(*written) : "Nothing was written; --to does that.\n");
  }
  if (written) WriteWritten(*written, *json);
  return Print(json->EndObject().TakeLine());
}

Status RescaleSnapshot(const RescaleFlags& options, ProgressBar& bar) {
  WEIR_ASSIGN_OR_RETURN(const auto source, query::Source::Open(options.uri, ShowOn(bar)));
  WEIR_ASSIGN_OR_RETURN(const auto plans, rewrite::PlanRescale(*source, options.scale));
  std::optional<SnapshotInfo> written;
  if (!options.to.empty()) {
    WEIR_ASSIGN_OR_RETURN(written, WriteTo(options.to, bar, [&](rewrite::Draft& draft) {
                            return rewrite::Rescale(*source, options.scale, draft);
                          }));
  }
  if (!options.json) {
    for (const OperatorPlan& op : plans) WEIR_RETURN_IF_ERROR(Print(AsText(op)));
    return PrintOutcome(written, nullptr);
  }
  JsonWriter json;
  json.BeginObject().Key("operators").BeginArray();
  for (const OperatorPlan& op : plans) Write(op, json);
  return PrintOutcome(written, &json.EndArray());
}

Status RescaleFlinks(const RescaleFlags& options, ProgressBar& bar) {
  if (!options.scale.key_groups || options.scale.parallelism) {
    return {StatusCode::kInvalidArgument,
            "Flink restores at any parallelism up to the maximum, so for its state give only "
            "--max-parallelism, and the parallelism to `flink run -p`"};
  }
  const std::uint32_t groups = *options.scale.key_groups;
  WEIR_ASSIGN_OR_RETURN(const auto source, OpenFlinks(options.uri, options.paths));
  std::optional<SnapshotInfo> written;
  if (options.to.empty()) {
    WEIR_RETURN_IF_ERROR(rewrite::CheckRegrouping(*source, groups));
  } else {
    WEIR_ASSIGN_OR_RETURN(written, WriteSavepointTo(options.to, *source, bar, [&](auto& draft) {
                            return rewrite::Regroup(draft, groups);
                          }));
  }
  std::string text;
  JsonWriter json;
  json.BeginObject().Key("operators").BeginArray();
  for (const flink::OperatorMetadata& op : source->metadata().operators) {
    const std::uint32_t now = rewrite::NewKeyGroups(source->metadata(), op, groups);
    text += fmt::format("Operator {}: {} to {} key groups\n", flink::DescribeOperator(op),
                        op.max_parallelism, now);
    json.BeginObject().Key("operator").String(op.name());
    json.Key("old_parallelism").Number(op.parallelism).Key("parallelism").Number(op.parallelism);
    json.Key("old_max_parallelism").Number(op.max_parallelism);
    json.Key("max_parallelism").Number(now).EndObject();
  }
  if (options.json) return PrintOutcome(written, &json.EndArray());
  WEIR_RETURN_IF_ERROR(
      Print(text + "The hash of every key that moves leads to its present group.\n"));
  return PrintOutcome(written, nullptr);
}

Status Rescale(const RescaleFlags& options) {
  ProgressBar bar("rescale");
  return (IsFlinks(options.uri) ? RescaleFlinks : RescaleSnapshot)(options, bar);
}

}  // namespace

Command RescaleCommand() {
  auto options = std::make_shared<RescaleFlags>();
  Command command = {
      .name = "rescale",
      .summary = "Plan a change of parallelism or key groups, and write the result",
      .examples =
          "  weir rescale snaps --parallelism 8\n"
          "  weir rescale snaps --parallelism 200 --max-parallelism 1024 --to wider\n"
          "  weir rescale savepoint-1f2e --max-parallelism 1024 --to savepoint-wider\n"};
  Flags& flags = command.flags;
  rewrite::Scale& scale = options->scale;
  AddUriArgument(flags, "URI", Reads::kSavepointsToo, options->uri);
  flags.Number<std::uint32_t>("--parallelism", "N", "The new number of instances of each operator",
                              scale.parallelism, 1, kMaxKeyGroups);
  flags.Number<std::uint32_t>("--max-parallelism", "N",
                              "The new number of key groups, which moves and rewrites every key",
                              scale.key_groups, 1, kMaxKeyGroups);
  AddDestinationFlag(flags, options->to);
  AddFollowPathsFlag(flags, options->paths);
  AddJsonFlag(flags, options->json);
  command.check = [&scale]() -> Status {
    if (scale.parallelism || scale.key_groups) return {};
    return {StatusCode::kInvalidArgument, "give --parallelism, --max-parallelism or both"};
  };
  command.run = [options] { return Rescale(*options); };
  return command;
}

}  // namespace weir::tool
