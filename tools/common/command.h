#pragma once

#include <functional>
#include <span>
#include <string>

#include "tools/common/flags.h"
#include "weir/status.h"

namespace weir::tool {

enum class ExitCode { kSuccess = 0, kFailure = 1, kUsage = 2 };

// One `weir NAME`. Its flags write to an object that `run` must own:
//
//   auto options = std::make_shared<Options>();
//   Command command = {.name = "verify", .summary = "...", .examples = "  weir verify snaps"};
//   command.flags.Text("URI", "", "The snapshot", options->uri).required = true;
//   command.run = [options] { return Verify(*options); };
struct Command {
  std::string name;
  std::string summary;   // One line.
  std::string examples;  // Indented lines that end --help.
  Flags flags;
  std::function<Status()> check;  // Optional. Refuses flags that do not go together.
  std::function<Status()> run;
};

// Runs the command that the arguments name, and prints its failure, if any, to standard error.
ExitCode RunCommandLine(std::span<const Command> commands, int argc, const char* const* argv);

}  // namespace weir::tool
