#include "tools/inspect/rewrite/export.h"

#include <memory>

#include "tools/common/console.h"
#include "tools/input/arguments.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/writing.h"

namespace weir::tool {
namespace {

struct Options {
  std::string uri;
  std::string to;
  rewrite::ExportOptions layout;
  bool json = false;
};

Status Export(const Options& options) {
  ProgressBar bar("export");
  WEIR_ASSIGN_OR_RETURN(const auto source, query::Source::Open(options.uri, ShowOn(bar)));
  WEIR_ASSIGN_OR_RETURN(const SnapshotInfo written,
                        WriteTo(options.to, bar, [&](rewrite::Draft& draft) {
                          return rewrite::Export(*source, options.layout, draft);
                        }));
  if (!options.json) return Print(DescribeWritten(written));
  JsonWriter json;
  WriteWritten(written, json.BeginObject());
  return Print(json.EndObject().TakeLine());
}

}  // namespace

Command ExportCommand() {
  auto options = std::make_shared<Options>();
  Command command = {
      .name = "export",
      .summary = "Write a compacted, self-contained copy of a snapshot, clustered for queries",
      .examples =
          "  weir export snaps --to s3://bucket/backup\n"
          "  weir export snaps --to by-route --cluster-by carrier,dest --file-entries 5000\n"};
  Flags& flags = command.flags;
  AddUriArgument(flags, "URI", Reads::kSnapshots, options->uri);
  AddDestinationFlag(flags, options->to).required = true;
  flags.Parsed(
      "--cluster-by", "FIELDS",
      "Deal the entries into files in the order of these fields, named as in `weir query`, "
      "so that a query on them skips most files",
      options->layout.cluster_by, input::ParseColumnList);
  flags.Number<std::uint64_t>("--file-entries", "N",
                              "The most entries in a file. By default, clustering makes up to 64 "
                              "files, or more if they would pass 64 MiB",
                              options->layout.file_entries, 1);
  AddJsonFlag(flags, options->json);
  command.run = [options] { return Export(*options); };
  return command;
}

}  // namespace weir::tool
