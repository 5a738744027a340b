#pragma once

// Snappy's framing format, which the Snappy library leaves to its users. A chunk is a type byte, a
// size of three bytes, and a body: for data, a masked CRC-32C of the plain bytes and then the
// bytes, compressed or not. Numbers are little-endian.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "weir/status.h"

namespace weir::flink {

inline constexpr std::size_t kChunkHeaderBytes = 4;

struct ChunkHeader {
  std::uint8_t type;
  std::uint32_t size;  // Of the body.
};

// REQUIRES: bytes.size() == kChunkHeaderBytes
ChunkHeader ParseChunkHeader(std::string_view bytes);

// Replaces `plain` by the chunk's data, of which some types have none. Fails with kCorruption.
Status DecodeChunk(ChunkHeader header, std::string_view body, std::string& plain);

std::uint32_t Crc32c(std::string_view bytes);

}  // namespace weir::flink
