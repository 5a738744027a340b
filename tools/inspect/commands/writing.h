#pragma once

// What the commands that write a snapshot have in common.

#include <string>

#include "tools/inspect/commands/shared.h"
#include "tools/inspect/rewrite/draft.h"

namespace weir::tool {

Flag& AddDestinationFlag(Flags& flags, std::string& out);

// Lets `fill` make the snapshot, and stores it only if that succeeds.
Result<SnapshotInfo> WriteTo(const std::string& destination, ProgressBar& bar,
                             FunctionRef<Status(rewrite::Draft&)> fill);

// One line that says what was written, and the same as members of an open object.
std::string DescribeWritten(const SnapshotInfo& snapshot);
void WriteWritten(const SnapshotInfo& snapshot, JsonWriter& json);

}  // namespace weir::tool
