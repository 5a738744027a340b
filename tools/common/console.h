#pragma once

#include <string_view>

#include "weir/status.h"

namespace weir::tool {

// Raises the soft limit on open files to the hard one, since every table file is kept open, and
// makes a write past the limit on file size, and a lack of memory, errors that are reported.
void PrepareProcess();

// Writes to standard output through a buffer. A full disk is a failure.
Status Print(std::string_view text);
Status FlushOutput();

// "weir: <message>" on standard error, made safe for a terminal except for its line ends.
void PrintNote(std::string_view message);

// The text as it is.
void PrintToStandardError(std::string_view text);

}  // namespace weir::tool
