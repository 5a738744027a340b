#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "table/block_reader.h"
#include "table/row_pack.h"
#include "table/table.h"

namespace weir {

// Reads the rows of a table in key order, for look-ups and scans alike. The further it goes without
// a seek, the more it reads at once. It caches no block of rows, since the hot table is the better
// cache for hashed keys. For one thread.
class TableCursor {
 public:
  TableCursor() = default;
  explicit TableCursor(const Table& table) { Open(table); }

  // The table must stay for as long as the cursor is moved in it. The buffers serve again.
  void Open(const Table& table);

  // To the first row whose key is not lower.
  Status Seek(std::string_view key);
  // REQUIRES: valid()
  Status Next() {
    if (rows_.Next()) [[likely]] {
      return Land();
    }
    return EnterEntry(/*at_entry=*/!rows_.malformed() && entries_.Next(), {});
  }

  // Visits all rows of the block that it is in, and is not valid afterwards. REQUIRES: valid()
  Status ForEachInBlock(FunctionRef<void(std::string_view key, std::string_view row)> visit);

  // Names the blocks of a table from a key on: up to so many, and while their keys begin with
  // `prefix_size` bytes of it. Open the cursor again afterwards.
  Status HintBlocks(const Table& table, std::string_view from, std::size_t prefix_size,
                    std::size_t max_blocks, ReadHints& hints);

  bool valid() const { return !key_.empty(); }
  // Valid until the cursor moves.
  std::string_view key() const { return key_; }
  std::string_view row() const { return rows_.row(); }

  [[gnu::cold]] Status Malformed(std::string_view what) const;

  // Roughly what its buffers take. None of the keys in them is longer than a block.
  std::size_t bytes() const { return 2 * reader_.bytes(); }

  // For a cursor that is kept, and that one huge row must not leave huge. Open it again afterwards.
  void ReleaseIfLarge();

 private:
  Status Land() {
    if (rows_.key().size() < shortest_key_) return Refuse("key");
    key_ = rows_.key();
    return {};
  }
  [[gnu::cold]] Status Refuse(std::string_view what);
  Status EnterEntry(bool at_entry, std::string_view from);
  Result<bool> EnterNextBlock();
  Status EnterBlock(BlockHandle handle, std::uint64_t ahead_to);

  const Table* table_ = nullptr;
  TableFile file_;
  std::size_t shortest_key_ = 0;

  BlockCursor index_entries_;
  std::vector<BlockHandle> blocks_;  // The current one, and some around it.
  std::size_t position_ = 0;
  std::size_t blocks_in_a_row_ = 0;

  BlockReader reader_;
  std::optional<BlockHandle> open_block_;
  BlockCursor entries_;
  RowUnpacker rows_;
  std::string_view key_;
};

}  // namespace weir
