#include "tools/inspect/commands/writing.h"

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/units.h"

namespace weir::tool {

Flag& AddDestinationFlag(Flags& flags, std::string& out) {
  return flags.Text("--to", "URI",
                    "The directory or s3://bucket/prefix to write to. The new snapshot becomes its "
                    "newest, and any that are there stay",
                    out);
}

Result<SnapshotInfo> WriteTo(const std::string& destination, ProgressBar& bar,
                             FunctionRef<Status(rewrite::Draft&)> fill) {
  WEIR_ASSIGN_OR_RETURN(query::Scratch scratch, query::Scratch::Create());
  const RepositoryOptions options{.on_collector_failure = [&bar](const Status& failure) {
    bar.Clear();
    PrintNote(failure.message());
  }};
  WEIR_ASSIGN_OR_RETURN(
      rewrite::Draft draft,
      rewrite::Draft::Create(destination, std::move(scratch), ShowOn(bar), options));
  WEIR_RETURN_IF_ERROR(fill(draft));
  Result<SnapshotInfo> written = draft.Publish();
  bar.Clear();
  return written;
}

std::string DescribeWritten(const SnapshotInfo& snapshot) {
  return fmt::format("Wrote {} ({}).\n", Printable(snapshot.uri), FormatBytes(snapshot.bytes));
}

void WriteWritten(const SnapshotInfo& snapshot, JsonWriter& json) {
  json.Key("uri").String(snapshot.uri).Key("bytes").Number(snapshot.bytes);
}

}  // namespace weir::tool
