#pragma once

// The blocks of a table file, read without RocksDB. Weir writes only version 5 of its format:
//
//   file    = { block | compression u8 | checksum u32 } | footer
//   block   = { entry } | { restart u32 } | count of restarts u32         little-endian
//   entry   = bytes shared with the key before | bytes that are new | [size of the value] | those
//             new bytes | value                                           sizes are varints
//
// A restart is the offset of an entry that shares nothing. An index has only those, and no sizes of
// values, since each is a BlockHandle. In a block of rows, each key has a suffix of RocksDB's.
//
// Whatever is not exactly so is declined, not reported: RocksDB's own reader then has the last
// word.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/coding.h"
#include "base/file_system.h"
#include "table/row_pack.h"

namespace weir {

inline constexpr std::size_t kRowKeySuffixBytes = 8;

struct BlockHandle {
  static BlockHandle Take(ByteReader& in) { return {in.Varint(), in.Varint()}; }

  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Views bytes that someone else holds.
struct Block {
  enum class Seek { kFound, kPastTheEnd, kDeclined };
  struct Entry {
    std::string key;
    std::string_view value;
  };

  static std::optional<Block> Parse(std::string_view bytes);

  // Finds the first entry whose key, without its suffix, is not below the target. Not for an index.
  Seek FirstFrom(std::string_view target, std::size_t suffix_bytes, Entry& found) const;

  std::string_view entries;
  std::string_view restarts;
};

// Keeps its buffers from one block to the next. For one thread.
class BlockReader {
 public:
  // Checks and decompresses the block. It is valid until the next call.
  Result<std::optional<Block>> Read(File& file, std::uint64_t file_size, BlockHandle handle);

  // Where the footer says that the top of the index is.
  static Result<std::optional<BlockHandle>> FindIndex(File& file, std::uint64_t file_size);

  Block::Entry& spare_entry() { return entry_; }
  RowUnpacker& spare_unpacker() { return unpacker_; }
  void ReleaseIfLarge();

 private:
  std::string stored_;
  std::string plain_;
  Block::Entry entry_;
  RowUnpacker unpacker_;
};

}  // namespace weir
