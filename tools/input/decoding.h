#pragma once

#include <memory>

#include "tools/input/byte_source.h"
#include "tools/input/read_buffer.h"

namespace weir::input {

// The text of a stream as valid UTF-8 with no byte order mark. The stream may be gzip, and holds
// UTF-8, UTF-16 or Windows-1252. Other formats are refused by name.
Result<ReadBuffer> OpenText(std::unique_ptr<ByteStream> stream);

}  // namespace weir::input
