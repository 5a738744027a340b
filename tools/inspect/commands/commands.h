#pragma once

// The commands that read and rewrite snapshots. docs/commands.md has the guide.

#include "tools/common/command.h"

namespace weir::tool {

Command InspectCommand();
Command VerifyCommand();
Command DumpCommand();
Command QueryCommand();
Command DiffCommand();
Command RescaleCommand();
Command ExportCommand();
Command ImportCommand();
Command PatchCommand();
Command DeleteCommand();
Command GcCommand();

}  // namespace weir::tool
