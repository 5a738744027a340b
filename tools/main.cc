#include <vector>

#include "tools/common/command.h"
#include "tools/common/console.h"
#include "tools/demo/command.h"
#include "tools/inspect/commands/commands.h"
#include "tools/replay/command.h"

int main(int argc, char** argv) {
  using namespace weir::tool;
  PrepareProcess();
  const std::vector<Command> commands = {
      DemoCommand(),  ReplayCommand(), InspectCommand(), VerifyCommand(), DumpCommand(),
      QueryCommand(), DiffCommand(),   RescaleCommand(), ExportCommand(), ImportCommand(),
      PatchCommand(), DeleteCommand(), GcCommand()};
  return static_cast<int>(RunCommandLine(commands, argc, argv));
}
