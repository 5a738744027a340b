#include <vector>

#include "tools/common/command.h"
#include "tools/common/console.h"

int main(int argc, char** argv) {
  using namespace weir::tool;
  PrepareProcess();
  const std::vector<Command> commands = {};
  return static_cast<int>(RunCommandLine(commands, argc, argv));
}
