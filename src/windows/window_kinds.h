#pragma once

#include <memory>

#include "windows/window_store.h"

namespace weir {

// Tumbling and sliding windows.
Result<std::unique_ptr<RawWindows>> DeclareAlignedWindows(WindowStore store);

Result<std::unique_ptr<RawWindows>> DeclareSessionWindows(WindowStore store);

}  // namespace weir
