#include "tools/inspect/commands/writing.h"

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/units.h"
#include "tools/input/line_reader.h"
#include "tools/inspect/flink/lookup.h"

namespace weir::tool {
namespace {

// A list is one line, however long. This is as much as the JSON parser takes.
constexpr std::size_t kMaxLineBytes = UINT32_MAX;

// Without -c, jq spreads an entry over the lines from a lone { to a lone }. Takes the rest of them.
Result<std::string> JoinSpreadEntry(input::LineReader& lines) {
  std::string entry(lines.line());
  for (bool more = true; more && lines.line() != "}";) {
    WEIR_ASSIGN_OR_RETURN(more, lines.Next());
    if (more) entry.append(" ").append(lines.line());
  }
  return entry;
}

}  // namespace

Flag& AddDestinationFlag(Flags& flags, std::string& out) {
  return flags.Text("--to", "URI",
                    "The directory or s3://bucket/prefix to write to. The new snapshot becomes its "
                    "newest, and any that are there stay. A savepoint for Flink needs an empty one",
                    out);
}

void AddEncodingFlag(Flags& flags, input::TextEncoding& out) {
  flags.Parsed("--encoding", "NAME", "The file's encoding, such as UTF-16 [UTF-8]", out,
               input::ParseEncoding);
}

Status ForEachEntry(const std::string& file, const input::TextEncoding& encoding, ProgressBar& bar,
                    FunctionRef<Status(std::string_view entry, std::uint64_t line)> visit) {
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<input::ByteSource> bytes, input::OpenSource(file));
  WEIR_ASSIGN_OR_RETURN(auto lines,
                        input::LineReader::Open(std::move(bytes), kMaxLineBytes, encoding));
  std::string joined;
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const bool more, lines.Next());
    if (!more) return {};
    std::string_view entry = lines.line();
    if (entry == "{") {
      WEIR_ASSIGN_OR_RETURN(joined, JoinSpreadEntry(lines));
      entry = joined;
    }
    const Status status = visit(entry, lines.line_number());
    if (!status.ok()) return lines.AtLine(status);
    bar.Update(lines.progress().bytes_read, lines.progress().total_bytes, "reading");
  }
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

bool IsFlinks(const std::string& uri) { return flink::ResolveCheckpoint(uri).ok(); }

Result<std::unique_ptr<rewrite::FlinkCheckpoint>> OpenFlinks(const std::string& uri,
                                                             query::Paths paths) {
  WEIR_ASSIGN_OR_RETURN(auto checkpoint, rewrite::FlinkCheckpoint::Open(uri, paths));
  TellWhichCheckpoint(uri, checkpoint->uri());
  return checkpoint;
}

Result<SnapshotInfo> WriteSavepointTo(const std::string& destination,
                                      rewrite::FlinkCheckpoint& source, ProgressBar& bar,
                                      FunctionRef<Status(rewrite::SavepointDraft&)> change) {
  WEIR_ASSIGN_OR_RETURN(query::Scratch scratch, query::Scratch::Create());
  WEIR_ASSIGN_OR_RETURN(
      rewrite::SavepointDraft draft,
      rewrite::SavepointDraft::Create(source, destination, std::move(scratch), ShowOn(bar)));
  WEIR_RETURN_IF_ERROR(change(draft));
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
