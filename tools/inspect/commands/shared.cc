#include "tools/inspect/commands/shared.h"

#include <fmt/format.h>

#include "tools/common/console.h"
#include "tools/inspect/commands/roots_below.h"

namespace weir::tool {

void AddUriArgument(Flags& flags, std::string name, Reads reads, std::string& out) {
  std::string help =
      "A directory or s3://bucket/prefix, which means its newest snapshot, or one snapshot there, "
      "as ROOT/snapshots/ID";
  if (reads == Reads::kSavepointsToo)
    help +=
        ", a canonical Flink savepoint, or what Weir stored under Flink, where a job's folder "
        "means its newest checkpoint";
  flags.Text(std::move(name), "", std::move(help), out).required = true;
}

void AddJsonFlag(Flags& flags, bool& out) {
  flags.Switch("--json", "Print JSON, for scripts", out);
}

void AddFollowPathsFlag(Flags& flags, query::Paths& out) {
  flags.Add(
      {.name = "--follow-paths",
       .help = "Read the files of a Flink checkpoint that are not near it where it says they are",
       .set = [&out](std::string_view /*value*/) {
         out = query::Paths::kAlsoAsRecorded;
         return Status();
       }});
}

void AddSerdeFlags(Flags& flags, kafka::Serdes& out) {
  flags.Parsed(
      "--key-serde", "SERDE",
      "For a Kafka Streams store, what its keys are: string, long, integer, short, double, "
      "float, boolean, uuid, bytes, byte-array, byte-buffer, void, json, or the name of "
      "Kafka's class. The default is bytes",
      out.key, kafka::Serde::Named);
  flags.Parsed("--value-serde", "SERDE", "The same for its values", out.value, kafka::Serde::Named);
}

query::Progress ShowOn(ProgressBar& bar) {
  return [&bar](std::string_view step, std::uint64_t done, std::uint64_t total) {
    bar.Update(done, total > 0 ? std::optional(total) : std::nullopt, step);
  };
}

void TellWhichCheckpoint(std::string_view given, std::string_view taken) {
  const std::size_t folder = taken.rfind('/');
  if (folder == std::string_view::npos || !taken.substr(folder).starts_with("/chk-")) return;
  const auto store = OpenObjectStore(flink::DirectoryUri(given));
  if (!store.ok() || (*store)->uri() == taken) return;
  PrintNote(fmt::format("taking the job's newest complete checkpoint, {}", taken));
}

Result<std::unique_ptr<query::Source>> OpenSource(std::string_view uri, ProgressBar& bar,
                                                  query::Paths paths, const kafka::Serdes& serdes) {
  auto source = query::Source::Open(uri, ShowOn(bar), paths);
  if (source.status().code() == StatusCode::kNotFound) {
    const std::vector<std::string> roots = RootsBelow(uri);
    if (roots.size() != 1) return ListingRoots(source.status(), roots);
    PrintNote("taking the one root below it, " + roots.front());
    source = query::Source::Open(roots.front(), ShowOn(bar), paths);
  }
  WEIR_RETURN_IF_ERROR(source.status());
  TellWhichCheckpoint(uri, (*source)->uri());
  WEIR_RETURN_IF_ERROR((*source)->UseSerdes(serdes));
  return source;
}

std::string FormatGroups(KeyGroupRange groups) {
  if (groups.empty()) return "none";
  const std::string first = std::to_string(groups.begin);
  return groups.size() == 1 ? first : first + '-' + std::to_string(groups.end - 1);
}

void WriteGroups(KeyGroupRange groups, JsonWriter& json) {
  if (groups.empty()) return;
  json.Key("first_key_group").Number(groups.begin).Key("last_key_group").Number(groups.end - 1);
}

void WriteStrings(std::span<const std::string> texts, JsonWriter& json) {
  json.BeginArray();
  for (const std::string& text : texts) json.String(text);
  json.EndArray();
}

}  // namespace weir::tool
