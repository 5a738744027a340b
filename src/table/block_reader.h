#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/file_source.h"
#include "runtime/pages.h"
#include "table/block.h"

namespace weir {

// A table file whose size is known.
struct TableFile {
  // Where the footer says that the top of the index is.
  Result<BlockHandle> FindIndex() const;

  // kCorruption, for what is wrong with it.
  [[gnu::cold]] Status Damaged(std::string_view how) const;

  const FileSource* source = nullptr;
  std::uint64_t size = 0;
};

// Reads, checks and decompresses blocks, in buffers that it keeps from one to the next.
class BlockReader {
 public:
  // The result is valid until the next call. If it has to go to the file, it reads on up to
  // `ahead_to`, for the blocks that follow.
  Result<Block> Read(const TableFile& file, BlockHandle handle, std::uint64_t ahead_to = 0);

  // Call it before a block of another file.
  void Forget() { stored_size_ = 0; }
  void ReleaseIfLarge();
  std::size_t bytes() const { return stored_.size() + plain_.size(); }

 private:
  Result<Block> ReadOnce(const TableFile& file, BlockHandle handle, std::uint64_t ahead_to);

  BulkVector<char> stored_;
  std::uint64_t stored_offset_ = 0;
  std::size_t stored_size_ = 0;
  BulkVector<char> plain_;
};

}  // namespace weir
