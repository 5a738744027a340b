#pragma once

// What the commands that write a snapshot have in common.

#include <string>

#include "tools/input/encoding.h"
#include "tools/inspect/commands/shared.h"
#include "tools/inspect/rewrite/draft.h"
#include "tools/inspect/rewrite/flink/savepoint_draft.h"

namespace weir::tool {

Flag& AddDestinationFlag(Flags& flags, std::string& out);
void AddEncodingFlag(Flags& flags, input::TextEncoding& out);

// Visits the entries of a file as `weir dump` or `jq` prints them, and adds their line to a
// failure.
Status ForEachEntry(const std::string& file, const input::TextEncoding& encoding, ProgressBar& bar,
                    FunctionRef<Status(std::string_view entry, std::uint64_t line)> visit);

// Lets `fill` make the snapshot, and stores it only if that succeeds.
Result<SnapshotInfo> WriteTo(const std::string& destination, ProgressBar& bar,
                             FunctionRef<Status(rewrite::Draft&)> fill);

// Whether the URI names what Flink stored, and not a snapshot of Weir's own.
bool IsFlinks(const std::string& uri);
Result<std::unique_ptr<rewrite::FlinkCheckpoint>> OpenFlinks(const std::string& uri,
                                                             query::Paths paths);
// Lets `change` make the savepoint differ from its source.
Result<SnapshotInfo> WriteSavepointTo(const std::string& destination,
                                      rewrite::FlinkCheckpoint& source, ProgressBar& bar,
                                      FunctionRef<Status(rewrite::SavepointDraft&)> change);

// One line that says what was written, and the same as members of an open object.
std::string DescribeWritten(const SnapshotInfo& snapshot);
void WriteWritten(const SnapshotInfo& snapshot, JsonWriter& json);

}  // namespace weir::tool
