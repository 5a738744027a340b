#pragma once

// The blocks of a table file. Weir writes and reads only version 5 of RocksDB's format:
//
//   file    = { block | compression u8 | checksum u32 } | footer
//   block   = { entry } | { restart u32 } | count of restarts u32         little-endian
//   entry   = bytes shared with the key before | bytes that are new | size of the value | those new
//             bytes | value                                               sizes are varints
//
// A restart is the offset of an entry that shares nothing. The index has two levels, whose entries
// are all restarts and have no size of the value, since each is a BlockHandle. In a block of rows,
// each key has a suffix of RocksDB's.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/coding.h"

namespace weir {

inline constexpr std::size_t kRowKeySuffixBytes = 8;
inline constexpr std::size_t kUsualBlockBytes = 4 << 10;  // Before compression.

// Where a block is in its file.
struct BlockHandle {
  static constexpr std::size_t kTrailerBytes = 5;

  static BlockHandle Take(ByteReader& in) { return {in.Varint(), in.Varint()}; }
  void AppendTo(std::string& out) const {
    AppendVarint(offset, out);
    AppendVarint(size, out);
  }

  bool LiesWithin(std::uint64_t file_size) const {
    return offset <= file_size && size <= INT32_MAX && size + kTrailerBytes <= file_size - offset;
  }
  std::uint64_t end() const { return offset + size + kTrailerBytes; }

  friend bool operator==(BlockHandle, BlockHandle) = default;

  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Views the bytes of a block, once they are checked and decompressed.
struct Block {
  static std::optional<Block> Parse(std::string_view bytes);

  std::string_view entries;
  std::string_view restarts;
};

// Walks the entries of a block, whose bytes must stay in place. It keeps its buffer from one block
// to the next.
class BlockCursor {
 public:
  // Next() then gives the first entry. The cursor leaves `suffix_bytes` off each key.
  void Open(Block block, std::size_t suffix_bytes = 0);
  void Rewind() { Open(block_, suffix_bytes_); }

  // These two are false after the last entry, whose key stays, and at a malformed one.
  bool Seek(std::string_view target);
  bool Next();
  bool malformed() const { return !in_.ok(); }

  std::string_view key() const { return {key_.data(), key_size_ - suffix_bytes_}; }
  std::string_view value() const { return value_; }

  void ReleaseIfLarge();

 private:
  ByteReader FromRestart(std::size_t number) const;

  Block block_;
  std::size_t suffix_bytes_ = 0;
  ByteReader in_{{}};
  std::vector<char> key_;
  std::size_t key_size_ = 0;
  bool has_key_ = false;
  std::string_view value_;
};

// Makes a block of ascending keys, for use in memory.
class BlockBuilder {
 public:
  void Add(std::string_view key, std::string_view value);
  std::string Finish();

 private:
  std::string entries_;
  std::vector<std::uint32_t> restarts_;
  std::size_t since_restart_ = 0;
  std::string last_key_;
};

}  // namespace weir
