#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/block_cache.h"
#include "table/block_reader.h"

namespace weir {

// Finds the blocks of rows in a table file. Each key in it is that of a block's last entry. The top
// level stays in memory, and the partitions below it go through the cache, packed to about 14 bytes
// a block. Thread-safe.
class BlockIndex {
 public:
  // The file's source must outlive the index.
  static Result<std::unique_ptr<BlockIndex>> Load(TableFile file,
                                                  std::shared_ptr<BlockCache> cache);

  struct Search {
    std::string_view key;
    std::uint64_t min_offset = 0;
    std::size_t max_blocks = 1;
    std::string_view prefix;  // The first block that ends with another is the last.
  };
  // Yields the first block that may hold the key or a higher one, and some that follow it, in
  // ascending places. None if the file ends before. `cursor` is only a buffer.
  Status Find(Search search, BlockCursor& cursor, std::vector<BlockHandle>& blocks) const;

  // What Find() would read first, unless that is in memory.
  std::optional<BlockHandle> MissingPartition(std::string_view key) const;

  // As in Table.
  Result<std::optional<std::string>> KeyBefore(std::string_view key, std::size_t blocks) const;

  // A block, by the keys around its own, and how many of the wanted places it holds.
  struct Stretch {
    std::string after;
    std::string until;
    std::uint64_t places = 0;
  };
  Result<std::vector<Stretch>> BlocksAtEvery(std::uint64_t bytes) const;

 private:
  BlockIndex(TableFile file, std::string top, std::vector<BlockHandle> partitions,
             std::shared_ptr<BlockCache> cache);
  Result<BlockCache::Pin> Partition(std::size_t number) const;

  const TableFile file_;
  const std::string top_;  // A block whose values are the numbers of partitions.
  const std::vector<BlockHandle> partitions_;
  const BlockCache::Shelf shelf_;
};

}  // namespace weir
