#pragma once

#include "tools/inspect/flink/input.h"

namespace weir::flink {

// Steps over one object that a fresh ObjectOutputStream wrote. Flink SQL stores its column types
// so, in the middle of a header. Only the stream's grammar is followed; nothing in it is run or
// kept.
void SkipJavaObject(Input& in);

}  // namespace weir::flink
