#pragma once

#include "tools/common/command.h"

namespace weir::tool {

Command DemoCommand();

}  // namespace weir::tool
