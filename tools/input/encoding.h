#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tools/input/byte_source.h"
#include "tools/input/read_buffer.h"

namespace weir::input {

struct TextEncoding {
  std::string name = "UTF-8";  // As iconv knows it.
};

// Fails if iconv cannot read an encoding of this name.
Result<TextEncoding> ParseEncoding(std::string_view name);

// That of the byte order mark with which `head` starts, or else the given one.
TextEncoding EncodingOf(std::string_view head, const TextEncoding& given);

// The bytes as UTF-8. The stream yields all text before a byte that is not in the encoding, and
// then fails.
Result<std::unique_ptr<ByteStream>> ToUtf8(ReadBuffer bytes, const TextEncoding& encoding);

}  // namespace weir::input
