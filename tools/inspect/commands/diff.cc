#include "tools/inspect/query/diff.h"

#include <memory>

#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/diff_printer.h"
#include "tools/inspect/commands/shared.h"

namespace weir::tool {
namespace {

struct DiffFlags {
  std::string before;
  std::string after;
  query::Paths paths = query::Paths::kNearby;
  kafka::Serdes serdes;
  bool json = false;
};

Status Diff(const DiffFlags& options) {
  ProgressBar bar("diff", /*streams_output=*/true);
  WEIR_ASSIGN_OR_RETURN(const auto before,
                        OpenSource(options.before, bar, options.paths, options.serdes));
  WEIR_ASSIGN_OR_RETURN(const auto after,
                        OpenSource(options.after, bar, options.paths, options.serdes));
  WEIR_ASSIGN_OR_RETURN(const query::Scratch scratch, query::Scratch::Create());
  const auto printer = NewDiffPrinter(options.json, [&](std::string_view name) {
    return after->TitleOf(name).empty() ? before->TitleOf(name) : after->TitleOf(name);
  });
  WEIR_RETURN_IF_ERROR(query::Diff(*before, *after, scratch, *printer, ShowOn(bar)).status());
  return printer->PrintCounts();
}

}  // namespace

Command DiffCommand() {
  auto options = std::make_shared<DiffFlags>();
  Command command = {.name = "diff",
                     .summary = "List what was added, changed and removed from A to B",
                     .examples =
                         "  weir diff snaps/snapshots/3 snaps\n"
                         "  weir diff savepoint-1f2e savepoint-9c4a --json\n"};
  AddUriArgument(command.flags, "A", Reads::kSavepointsToo, options->before);
  command.flags.Text("B", "", "The same for the later one, at any parallelism", options->after)
      .required = true;
  command.flags.Switch("--json", "Print a line of JSON for each difference", options->json);
  AddSerdeFlags(command.flags, options->serdes);
  AddFollowPathsFlag(command.flags, options->paths);
  command.run = [options] { return Diff(*options); };
  return command;
}

}  // namespace weir::tool
