#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "table/table_block.h"

namespace weir {

// A table file's index, packed to about 14 bytes a block and held in memory. A look-up through it
// reads one block and allocates nothing. Through RocksDB's iterator it costs twice as much, mostly
// for a cache of blocks that hashed keys seldom meet again. Immutable.
class BlockIndex {
 public:
  enum class Answer { kFound, kAbsent, kDeclined };

  // Nullopt if it declines the file, or would need more than `max_bytes`.
  // REQUIRES: the file's index has two levels, and keys without a suffix.
  static Result<std::optional<BlockIndex>> Load(File& file, std::uint64_t file_size,
                                                std::size_t max_bytes);

  Result<Answer> Get(std::string_view key, BlockReader& reader, std::string& row) const;

  std::size_t bytes() const { return entries_.capacity() + restarts_.capacity(); }

 private:
  BlockIndex(File& file, std::uint64_t file_size) : file_(&file), file_size_(file_size) {}

  File* file_;
  std::uint64_t file_size_;
  // Those of one Block. Each key is that of its block's last entry.
  std::string entries_;
  std::string restarts_;
};

}  // namespace weir
