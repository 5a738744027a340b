#pragma once

#include "tools/common/command.h"

namespace weir::tool {

Command ReplayCommand();

}  // namespace weir::tool
