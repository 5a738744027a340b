#pragma once

// What several snapshot commands have in common.

#include <string>

#include "snapshot/query/source.h"
#include "tools/common/flags.h"
#include "tools/common/progress.h"

namespace weir::tool {

enum class Reads { kSnapshots, kSavepointsToo };

void AddUriArgument(Flags& flags, std::string name, Reads reads, std::string& out);
void AddJsonFlag(Flags& flags, bool& out);

// The bar must outlive the result.
query::Progress ShowOn(ProgressBar& bar);

}  // namespace weir::tool
