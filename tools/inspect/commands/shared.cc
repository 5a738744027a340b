#include "tools/inspect/commands/shared.h"

namespace weir::tool {

void AddUriArgument(Flags& flags, std::string name, Reads reads, std::string& out) {
  std::string help =
      "A directory or s3://bucket/prefix, which means its newest snapshot, or one snapshot there, "
      "as ROOT/snapshots/ID";
  if (reads == Reads::kSavepointsToo)
    help += ", a canonical Flink savepoint, or what Weir stored under Flink";
  flags.Text(std::move(name), "", std::move(help), out).required = true;
}

void AddJsonFlag(Flags& flags, bool& out) {
  flags.Switch("--json", "Print JSON, for scripts", out);
}

query::Progress ShowOn(ProgressBar& bar) {
  return [&bar](std::string_view step, std::uint64_t done, std::uint64_t total) {
    bar.Update(done, total > 0 ? std::optional(total) : std::nullopt, step);
  };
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
