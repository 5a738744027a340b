#include "table/table_block.h"

#include <lz4.h>

#include <array>

#include "base/hash.h"
#include "base/short_bytes.h"
#include "table/row.h"

namespace weir {
namespace {

constexpr std::size_t kTrailerBytes = 5;
constexpr char kUncompressed = 0;
constexpr char kLz4 = 4;
constexpr std::uint64_t kMaxLz4Ratio = 255;

// footer = kind of checksum u8 | two handles, padded to 40 bytes | version u32 | magic u64
constexpr std::size_t kFooterBytes = 53;
constexpr char kXxh3Checksum = 4;
constexpr std::string_view kFooterEnd("\x05\0\0\0\xF7\xCF\xF4\x85\xB7\x41\xE2\x88", 12);

std::uint32_t LoadU32(const char* bytes) {
  return __builtin_bswap32(LoadBigEndian<std::uint32_t>(bytes));
}

std::uint32_t ChecksumOf(std::string_view block, char compression) {
  constexpr std::uint32_t kPrime = 0x6B9083D9;
  return static_cast<std::uint32_t>(Hash64(block)) ^
         static_cast<std::uint8_t>(compression) * kPrime;
}

// Unlike resize(), it does not clear again what an earlier block has used.
char* RoomFor(std::size_t size, std::string& buffer) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

struct RawEntry {
  static RawEntry Take(ByteReader& in) {
    const std::uint64_t shared = in.Varint();
    const std::uint64_t key_size = in.Varint();
    const std::uint64_t value_size = in.Varint();
    return {shared, in.Bytes(key_size), in.Bytes(value_size)};
  }

  std::uint64_t shared = 0;
  std::string_view rest_of_key;
  std::string_view value;
};

}  // namespace

std::optional<Block> Block::Parse(std::string_view bytes) {
  if (bytes.size() < sizeof(std::uint32_t)) return std::nullopt;
  const std::size_t end = bytes.size() - sizeof(std::uint32_t);
  // The count's top bits announce other layouts, and so make it too large here.
  const std::size_t restart_bytes = LoadU32(&bytes[end]) * sizeof(std::uint32_t);
  if (restart_bytes == 0 || restart_bytes > end) return std::nullopt;
  return Block{bytes.substr(0, end - restart_bytes),
               bytes.substr(end - restart_bytes, restart_bytes)};
}

Block::Seek Block::FirstFrom(std::string_view target, std::size_t suffix_bytes,
                             Entry& found) const {
  const auto from_restart = [&](std::size_t number) {
    ByteReader in(entries);
    in.Bytes(LoadU32(&restarts[number * sizeof(std::uint32_t)]));
    return in;
  };
  const auto bare = [&](std::string_view key) { return key.substr(0, key.size() - suffix_bytes); };

  std::size_t low = 0;
  for (std::size_t high = restarts.size() / sizeof(std::uint32_t); high - low > 1;) {
    const std::size_t middle = (low + high) / 2;
    ByteReader in = from_restart(middle);
    const RawEntry entry = RawEntry::Take(in);
    if (!in.ok() || entry.shared != 0) return Seek::kDeclined;
    (bare(entry.rest_of_key) <= target ? low : high) = middle;
  }

  ByteReader in = from_restart(low);
  for (std::size_t size = 0; !in.empty();) {
    const RawEntry entry = RawEntry::Take(in);
    if (!in.ok() || entry.shared > size) return Seek::kDeclined;
    size = entry.shared + entry.rest_of_key.size();
    MoveBytes(entry.rest_of_key, RoomFor(size, found.key) + entry.shared);
    if (const std::string_view key = bare({found.key.data(), size}); key >= target) {
      found.key.resize(key.size());
      found.value = entry.value;
      return Seek::kFound;
    }
  }
  return in.ok() ? Seek::kPastTheEnd : Seek::kDeclined;
}

Result<std::optional<Block>> BlockReader::Read(File& file, std::uint64_t file_size,
                                               BlockHandle handle) {
  const std::uint64_t room = file_size - std::min(file_size, handle.offset);
  if (room < kTrailerBytes ||
      handle.size > std::min<std::uint64_t>(room - kTrailerBytes, INT32_MAX)) {
    return std::nullopt;
  }
  char* const stored = RoomFor(handle.size + kTrailerBytes, stored_);
  WEIR_RETURN_IF_ERROR(file.ReadAt(handle.offset, {stored, handle.size + kTrailerBytes}));
  const std::string_view block(stored, handle.size);
  const char compression = stored[handle.size];
  if (LoadU32(&stored[handle.size + 1]) != ChecksumOf(block, compression)) return std::nullopt;
  if (compression == kUncompressed) return Block::Parse(block);

  ByteReader in(block);
  const std::uint64_t size = in.Varint();
  if (compression != kLz4 ||
      size > std::min<std::uint64_t>(kMaxLz4Ratio * block.size(), INT32_MAX)) {
    return std::nullopt;
  }
  char* const plain = RoomFor(size, plain_);
  const int made = LZ4_decompress_safe(in.rest().data(), plain, static_cast<int>(in.rest().size()),
                                       static_cast<int>(size));
  return made == static_cast<int>(size) ? Block::Parse({plain, size}) : std::nullopt;
}

Result<std::optional<BlockHandle>> BlockReader::FindIndex(File& file, std::uint64_t file_size) {
  std::array<char, kFooterBytes> bytes = {};
  if (file_size < bytes.size()) return std::nullopt;
  WEIR_RETURN_IF_ERROR(file.ReadAt(file_size - bytes.size(), bytes));
  const std::string_view footer(bytes.data(), bytes.size());
  if (footer.front() != kXxh3Checksum || !footer.ends_with(kFooterEnd)) return std::nullopt;
  ByteReader in(footer.substr(1));
  BlockHandle::Take(in);  // That of the file's properties.
  return BlockHandle::Take(in);
}

void BlockReader::ReleaseIfLarge() {
  for (std::string* buffer : {&stored_, &plain_, &entry_.key}) weir::ReleaseIfLarge(*buffer);
  unpacker_.ReleaseIfLarge();
}

}  // namespace weir
