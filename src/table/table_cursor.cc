#include "table/table_cursor.h"

#include <algorithm>

#include "base/error.h"
#include "table/block_index.h"
#include "table/read_hints.h"

namespace weir {
namespace {

// A merge has a cursor for each of its runs.
constexpr std::uint64_t kMaxReadAheadBytes = 32 << 10;
constexpr std::size_t kMaxBlocksAtOnce = 32;

}  // namespace

void TableCursor::Open(const Table& table) {
  table_ = &table;
  file_ = {table.source().get(), table.info().size};
  shortest_key_ = ShortestKey(table.info().family);
  reader_.Forget();
  open_block_.reset();
  key_ = {};
}

Status TableCursor::Seek(std::string_view key) {
  key_ = {};
  position_ = blocks_in_a_row_ = 0;
  WEIR_ASSIGN_OR_RETURN(const BlockIndex* index, table_->index());
  WEIR_RETURN_IF_ERROR(index->Find({key}, index_entries_, blocks_));
  if (blocks_.empty()) return {};
  if (open_block_ != blocks_.front()) WEIR_RETURN_IF_ERROR(EnterBlock(blocks_.front(), 0));
  rows_.Open({}, {});
  return EnterEntry(entries_.Seek(key), key);
}

Status TableCursor::ForEachInBlock(
    FunctionRef<void(std::string_view key, std::string_view row)> visit) {
  key_ = {};
  for (entries_.Rewind(); entries_.Next();) {
    for (rows_.Open(entries_.key(), entries_.value()); rows_.Next();) {
      if (rows_.key().size() < shortest_key_) return Malformed("key");
      visit(rows_.key(), rows_.row());
    }
    if (rows_.malformed()) return Malformed("pack of rows");
  }
  return entries_.malformed() ? Malformed("block") : Status();
}

Status TableCursor::HintBlocks(const Table& table, std::string_view from, std::size_t prefix_size,
                               std::size_t max_blocks, ReadHints& hints) {
  WEIR_ASSIGN_OR_RETURN(const BlockIndex* index, table.index());
  WEIR_RETURN_IF_ERROR(
      index->Find({.key = from, .max_blocks = max_blocks, .prefix = from.substr(0, prefix_size)},
                  index_entries_, blocks_));
  if (blocks_.empty()) return {};
  hints.Add(*table.source(), blocks_.front().offset, blocks_.back().end() - blocks_.front().offset);
  return {};
}

// Finds the first row from `from` on, in the current entry if there is one, or else in a later one.
Status TableCursor::EnterEntry(bool at_entry, std::string_view from) {
  key_ = {};
  for (;; at_entry = entries_.Next()) {
    if (rows_.malformed()) return Malformed("pack of rows");
    if (entries_.malformed()) return Malformed("block");
    if (!at_entry) {
      WEIR_ASSIGN_OR_RETURN(const bool has_more, EnterNextBlock());
      if (!has_more) return {};
      continue;
    }
    rows_.Open(entries_.key(), entries_.value());
    if (rows_.NextFrom(from)) return Land();
  }
}

Result<bool> TableCursor::EnterNextBlock() {
  ++blocks_in_a_row_;
  if (++position_ == blocks_.size()) {
    position_ = 0;
    WEIR_ASSIGN_OR_RETURN(const BlockIndex* index, table_->index());
    WEIR_RETURN_IF_ERROR(index->Find({.key = entries_.key(),
                                      .min_offset = open_block_->end(),
                                      .max_blocks = std::min(blocks_in_a_row_, kMaxBlocksAtOnce)},
                                     index_entries_, blocks_));
    if (blocks_.empty()) return false;
  }
  const BlockHandle next = blocks_[position_];
  WEIR_RETURN_IF_ERROR(
      EnterBlock(next, std::min(blocks_.back().end(), next.offset + kMaxReadAheadBytes)));
  return true;
}

Status TableCursor::EnterBlock(BlockHandle handle, std::uint64_t ahead_to) {
  open_block_.reset();
  WEIR_ASSIGN_OR_RETURN(const Block block, reader_.Read(file_, handle, ahead_to));
  entries_.Open(block, kRowKeySuffixBytes);
  open_block_ = handle;
  return {};
}

Status TableCursor::Refuse(std::string_view what) {
  key_ = {};
  return Malformed(what);
}

Status TableCursor::Malformed(std::string_view what) const {
  return Error(StatusCode::kCorruption, "table file '{}' holds a malformed {}",
               Printable(file_.source->path()), what);
}

void TableCursor::ReleaseIfLarge() {
  index_entries_.ReleaseIfLarge();
  reader_.ReleaseIfLarge();
  entries_.ReleaseIfLarge();
  rows_.ReleaseIfLarge();
}

}  // namespace weir
