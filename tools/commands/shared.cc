#include "tools/commands/shared.h"

namespace weir::tool {

void AddUriArgument(Flags& flags, std::string name, Reads reads, std::string& out) {
  std::string help =
      "A directory or s3://bucket/prefix, which means its newest snapshot, or one snapshot there, "
      "as ROOT/snapshots/ID";
  if (reads == Reads::kSavepointsToo) help += ", or a canonical Flink savepoint";
  flags.Text(std::move(name), "", std::move(help), out).required = true;
}

void AddJsonFlag(Flags& flags, bool& out) { flags.Switch("--json", "Print JSON, for scripts", out); }

query::Progress ShowOn(ProgressBar& bar) {
  return [&bar](std::string_view step, std::uint64_t done, std::uint64_t total) {
    bar.Update(done, total > 0 ? std::optional(total) : std::nullopt, step);
  };
}

}  // namespace weir::tool
