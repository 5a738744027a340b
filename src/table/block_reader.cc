#include "table/block_reader.h"

#include <lz4.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/hash.h"
#include "table/row.h"

namespace weir {
namespace {

constexpr char kUncompressed = 0;
constexpr char kLz4 = 4;

// footer = kind of checksum u8 | two handles, padded to 40 bytes | version u32 | magic u64
constexpr std::size_t kFooterBytes = 53;
constexpr char kXxh3Checksum = 4;
constexpr std::string_view kFooterEnd("\x05\0\0\0\xF7\xCF\xF4\x85\xB7\x41\xE2\x88", 12);

bool HasItsChecksum(std::string_view block, const char* trailer) {
  constexpr std::uint32_t kPrime = 0x6B9083D9;
  const std::uint32_t checksum =
      static_cast<std::uint32_t>(Hash64(block)) ^ static_cast<std::uint8_t>(trailer[0]) * kPrime;
  return checksum == __builtin_bswap32(LoadBigEndian<std::uint32_t>(trailer + 1));
}

// Unlike resize(), it neither clears nor copies what an earlier block has used.
char* AmpleRoomFor(std::size_t size, BulkVector<char>& buffer) {
  if (buffer.size() < size) buffer = BulkVector<char>(size + std::min<std::size_t>(size / 4, 4096));
  return buffer.data();
}

std::optional<Block> Decompress(std::string_view block, BulkVector<char>& buffer) {
  ByteReader in(block);
  const std::uint64_t size = in.Varint();
  if (size == 0 || size > std::min<std::uint64_t>(kMaxLz4Ratio * block.size(), INT32_MAX)) {
    return std::nullopt;
  }
  char* const plain = AmpleRoomFor(size, buffer);
  const int made = LZ4_decompress_safe(in.rest().data(), plain, static_cast<int>(in.rest().size()),
                                       static_cast<int>(size));
  return made == static_cast<int>(size) ? Block::Parse({plain, size}) : std::nullopt;
}

}  // namespace

Result<BlockHandle> TableFile::FindIndex() const {
  std::array<char, kFooterBytes> bytes = {};
  if (size >= bytes.size()) WEIR_RETURN_IF_ERROR(source->ReadAt(size - bytes.size(), bytes));
  const std::string_view footer(bytes.data(), bytes.size());
  if (footer.front() != kXxh3Checksum || !footer.ends_with(kFooterEnd)) {
    return Damaged("it does not end as a table file does");
  }
  ByteReader in(footer.substr(1));
  BlockHandle::Take(in);  // That of the file's properties.
  return BlockHandle::Take(in);
}

Status TableFile::Damaged(std::string_view how) const {
  return Error(StatusCode::kCorruption, "table file '{}' is damaged: {}", Printable(source->path()),
               how);
}

Result<Block> BlockReader::Read(const TableFile& file, BlockHandle handle, std::uint64_t ahead_to) {
  if (!handle.LiesWithin(file.size)) return file.Damaged("it names a block beyond its end");
  return file.source->Rereading([&] {
    Result<Block> block = ReadOnce(file, handle, ahead_to);
    if (!block.ok()) Forget();
    return block;
  });
}

Result<Block> BlockReader::ReadOnce(const TableFile& file, BlockHandle handle,
                                    std::uint64_t ahead_to) {
  if (handle.offset < stored_offset_ || handle.end() > stored_offset_ + stored_size_) {
    const std::size_t size = std::clamp(ahead_to, handle.end(), file.size) - handle.offset;
    stored_size_ = 0;
    WEIR_RETURN_IF_ERROR(file.source->ReadAt(handle.offset, {AmpleRoomFor(size, stored_), size}));
    stored_offset_ = handle.offset;
    stored_size_ = size;
  }

  const std::string_view stored(&stored_[handle.offset - stored_offset_], handle.size);
  const char* const trailer = stored.data() + stored.size();
  if (!HasItsChecksum(stored, trailer)) {
    return file.Damaged(fmt::format("the block at byte {} fails its checksum", handle.offset));
  }
  std::optional<Block> block;
  if (trailer[0] == kUncompressed) block = Block::Parse(stored);
  if (trailer[0] == kLz4) block = Decompress(stored, plain_);
  if (block) return *block;
  return file.Damaged(fmt::format("the block at byte {} is malformed", handle.offset));
}

void BlockReader::ReleaseIfLarge() {
  if (std::max(stored_.size(), plain_.size()) > kLargeRowBytes) *this = BlockReader();
}

}  // namespace weir
