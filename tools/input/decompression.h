#pragma once

#include "tools/input/read_buffer.h"

namespace weir::input {

// What gzip, zstd, xz, bzip2 or lz4 data holds, in all its members. Other bytes stay as they are.
// Data that is damaged, cut short or followed by anything else fails with kCorruption.
Result<ReadBuffer> Decompress(ReadBuffer bytes);

}  // namespace weir::input
