#pragma once

#include <memory>

#include "tools/input/byte_source.h"
#include "tools/input/encoding.h"
#include "tools/input/read_buffer.h"

namespace weir::input {

// The text of a stream as UTF-8 with no byte order mark. The stream may be compressed. Formats that
// are not text are refused by name.
Result<ReadBuffer> OpenText(std::unique_ptr<ByteStream> stream, const TextEncoding& encoding);

}  // namespace weir::input
