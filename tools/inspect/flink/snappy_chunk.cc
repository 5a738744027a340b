#include "tools/inspect/flink/snappy_chunk.h"

#include <snappy.h>

#include <array>
#include <bit>

#include "tools/inspect/flink/binary_layout.h"

namespace weir::flink {
namespace {

constexpr std::uint8_t kCompressed = 0x00;
constexpr std::uint8_t kStored = 0x01;
constexpr std::uint8_t kIdentifier = 0xFF;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::size_t kMaxPlainBytes = 65536;

constexpr std::array<std::uint32_t, 256> kCrc32cTable = [] {
  std::array<std::uint32_t, 256> table = {};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82F63B78);
    table[byte] = crc;
  }
  return table;
}();

std::uint32_t MaskedCrc32c(std::string_view bytes) {
  return std::rotr(Crc32c(bytes), 15) + 0xA282EAD8;
}

bool Uncompress(std::string_view data, std::string& plain) {
  std::size_t size = 0;
  return snappy::GetUncompressedLength(data.data(), data.size(), &size) && size <= kMaxPlainBytes &&
         snappy::Uncompress(data.data(), data.size(), &plain);
}

}  // namespace

std::uint32_t Crc32c(std::string_view bytes) {
  std::uint32_t crc = ~std::uint32_t{0};
  for (const char c : bytes) crc = kCrc32cTable[(crc ^ c) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

ChunkHeader ParseChunkHeader(std::string_view bytes) {
  return {static_cast<std::uint8_t>(bytes[0]),
          static_cast<std::uint32_t>(LittleEndian(bytes.substr(1)))};
}

Status DecodeChunk(ChunkHeader header, std::string_view body, std::string& plain) {
  plain.clear();
  if (header.type == kIdentifier && body == "sNaPpY") return {};
  // The format allows padding, but Flink writes none, and skipping it would hide a damaged type.
  if ((header.type != kCompressed && header.type != kStored) || body.size() < kChecksumBytes) {
    return {StatusCode::kCorruption, "a Snappy chunk has a bad header"};
  }
  const std::string_view data = body.substr(kChecksumBytes);
  if (header.type == kStored) {
    plain = data;
  } else if (!Uncompress(data, plain)) {
    return {StatusCode::kCorruption, "a Snappy chunk does not decompress"};
  }
  if (MaskedCrc32c(plain) != LittleEndian(body.substr(0, kChecksumBytes))) {
    return {StatusCode::kCorruption, "a Snappy chunk fails its checksum"};
  }
  return {};
}

}  // namespace weir::flink
