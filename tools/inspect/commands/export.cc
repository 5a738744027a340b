#include "tools/inspect/rewrite/export.h"

#include <memory>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/input/arguments.h"
#include "tools/inspect/commands/commands.h"
#include "tools/inspect/commands/writing.h"
#include "tools/inspect/rewrite/flink/export.h"

namespace weir::tool {
namespace {

enum class ExportFormat { kWeir, kFlinkCanonical };

struct ExportFlags {
  std::string uri;
  std::string to;
  ExportFormat format = ExportFormat::kWeir;
  rewrite::ExportOptions layout;
  query::Paths paths = query::Paths::kNearby;
  bool json = false;
};

Result<ExportFormat> ParseExportFormat(std::string_view text) {
  if (text == "weir") return ExportFormat::kWeir;
  if (text == "flink-canonical") return ExportFormat::kFlinkCanonical;
  return Error(StatusCode::kInvalidArgument, "{} is neither weir nor flink-canonical", Quote(text));
}

Result<SnapshotInfo> WriteSnapshot(const ExportFlags& options, ProgressBar& bar) {
  WEIR_ASSIGN_OR_RETURN(const auto source, query::Source::Open(options.uri, ShowOn(bar)));
  return WriteTo(options.to, bar, [&](rewrite::Draft& draft) {
    return rewrite::Export(*source, options.layout, draft);
  });
}

Result<SnapshotInfo> WriteSavepoint(const ExportFlags& options, ProgressBar& bar) {
  if (!options.layout.cluster_by.empty() || options.layout.file_entries) {
    return Status(StatusCode::kInvalidArgument,
                  "a canonical savepoint has one layout, so --format flink-canonical takes neither "
                  "--cluster-by nor --file-entries");
  }
  WEIR_ASSIGN_OR_RETURN(const auto source, OpenFlinks(options.uri, options.paths));
  return WriteSavepointTo(options.to, *source, bar,
                          [](auto& draft) { return rewrite::ExportCanonical(draft); });
}

Status Export(const ExportFlags& options) {
  ProgressBar bar("export");
  const auto write = options.format == ExportFormat::kWeir ? WriteSnapshot : WriteSavepoint;
  WEIR_ASSIGN_OR_RETURN(const SnapshotInfo written, write(options, bar));
  if (!options.json) return Print(DescribeWritten(written));
  JsonWriter json;
  WriteWritten(written, json.BeginObject());
  return Print(json.EndObject().TakeLine());
}

}  // namespace

Command ExportCommand() {
  auto options = std::make_shared<ExportFlags>();
  Command command = {
      .name = "export",
      .summary = "Write a compacted copy of a snapshot, or a canonical savepoint for Flink",
      .examples =
          "  weir export snaps --to s3://bucket/backup\n"
          "  weir export snaps --to by-route --cluster-by carrier,dest --file-entries 5000\n"
          "  weir export checkpoints/JOB_ID/chk-42 --to savepoint --format flink-canonical\n"};
  Flags& flags = command.flags;
  AddUriArgument(flags, "URI", Reads::kSnapshots, options->uri);
  AddDestinationFlag(flags, options->to).required = true;
  flags.Parsed(
      "--format", "FORMAT",
      "weir, the default, or flink-canonical: URI is then a checkpoint or native savepoint "
      "of Weir's Flink backend, and --to a new folder",
      options->format, ParseExportFormat);
  AddFollowPathsFlag(flags, options->paths);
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
