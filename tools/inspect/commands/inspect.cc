#include <array>
#include <ctime>
#include <memory>

#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/inspection.h"
#include "tools/inspect/commands/shared.h"
#include "tools/inspect/query/key_census.h"

namespace weir::tool {
namespace {

struct InspectFlags {
  std::string uri;
  bool filters = false;
  bool keys = false;
  query::Paths paths = query::Paths::kNearby;
  kafka::Serdes serdes;
  bool json = false;
};

Result<std::vector<ListedSnapshot>> ListSnapshots(const query::Source& source) {
  std::vector<ListedSnapshot> snapshots;
  if (source.stored() == nullptr) return snapshots;
  Root& root = *source.stored()->root;
  WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotId> ids, root.ListSnapshots());
  for (const SnapshotId id : ids) {
    const auto outcome = root.RecallOutcome(id, {});
    if (outcome.ok()) {
      snapshots.push_back({(*outcome)->info});
    } else if (outcome.status().code() != StatusCode::kNotFound) {  // It has just expired.
      snapshots.push_back({{id, root.UriOf(id)}, outcome.status()});
    }
  }
  return snapshots;
}

Status Inspect(const InspectFlags& options) {
  ProgressBar bar("inspect");
  WEIR_ASSIGN_OR_RETURN(const auto source,
                        OpenSource(options.uri, bar, options.paths, options.serdes));
  Inspection inspection{.source = *source, .filters = options.filters, .keys = options.keys};
  if (source->is_kafka_store()) {
    WEIR_ASSIGN_OR_RETURN(inspection.store, source->ReadKafkaStore());
  }
  WEIR_ASSIGN_OR_RETURN(inspection.snapshots, ListSnapshots(*source));
  WEIR_ASSIGN_OR_RETURN(inspection.summary, query::Summarize(*source));
  if (options.keys) {
    WEIR_ASSIGN_OR_RETURN(const query::Scratch scratch, query::Scratch::Create());
    WEIR_RETURN_IF_ERROR(query::CountKeys(*source, scratch, inspection.summary));
  }
  bar.Clear();
  WEIR_RETURN_IF_ERROR(options.json ? PrintAsJson(inspection) : PrintAsTables(inspection));
  return inspection.summary.incomplete.WithContext("this is not all of it");
}

}  // namespace

std::string_view NameOf(KeyHash hash) {
  static constexpr std::array<std::string_view, 3> kNames = {"xxh3", "flink", "host"};
  return kNames.at(static_cast<std::size_t>(hash));
}

std::string_view NameOf(TimeDomain domain) {
  return domain == TimeDomain::kEventTime ? "event" : "processing";
}

std::string FormatUtc(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields)};
}

Command InspectCommand() {
  auto options = std::make_shared<InspectFlags>();
  Command command = {.name = "inspect",
                     .summary = "Show a snapshot's operators, states, sizes, timers and hot keys",
                     .examples =
                         "  weir inspect snaps\n"
                         "  weir inspect checkpoints/JOB_ID --keys\n"
                         "  weir inspect s3://bucket/job --filters --json\n"};
  AddUriArgument(command.flags, "URI", Reads::kSavepointsToo, options->uri);
  command.flags.Switch("--filters", "Also list each file with its value files and pruning filters",
                       options->filters);
  command.flags.Switch(
      "--keys", "Read all keyed state, to count the live keys and name the largest", options->keys);
  AddSerdeFlags(command.flags, options->serdes);
  AddJsonFlag(command.flags, options->json);
  AddFollowPathsFlag(command.flags, options->paths);
  command.run = [options] { return Inspect(*options); };
  return command;
}

}  // namespace weir::tool
