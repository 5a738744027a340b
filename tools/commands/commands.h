#pragma once

// The commands that read and rewrite snapshots. docs/commands.md has the guide.

#include "tools/common/command.h"

namespace weir::tool {

Command DumpCommand();
Command QueryCommand();

}  // namespace weir::tool
