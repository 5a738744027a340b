#include "table/block_index.h"

#include <deque>
#include <functional>
#include <utility>

namespace weir {
namespace {

// Reads a block of the index, and makes one that a BlockCursor can search. `write_value` appends
// what is to stand for a handle there.
Result<std::string> Repack(const TableFile& file, BlockHandle handle, auto write_value) {
  BlockReader reader;
  WEIR_ASSIGN_OR_RETURN(const Block block, reader.Read(file, handle));
  BlockBuilder packed;
  std::string value;
  for (ByteReader in(block.entries); !in.empty();) {
    const bool whole_key = in.Varint() == 0;
    const std::string_view key = in.Sized();
    const BlockHandle indexed = BlockHandle::Take(in);
    if (!whole_key || !in.ok() || !indexed.LiesWithin(file.size)) {
      return file.Damaged("its index is malformed");
    }
    value.clear();
    write_value(indexed, value);
    packed.Add(key, value);
  }
  return packed.Finish();
}

// A search would wait for main memory at each of its steps.
Block FetchedWhole(std::string_view bytes) {
  constexpr std::size_t kMostBytes = 4 << 10;
  constexpr std::size_t kCacheLineBytes = 64;
  __builtin_prefetch(&bytes.back());
  if (bytes.size() <= kMostBytes) {
    for (std::size_t at = 0; at < bytes.size(); at += kCacheLineBytes)
      __builtin_prefetch(&bytes[at]);
  }
  return *Block::Parse(bytes);
}

}  // namespace

Result<std::unique_ptr<BlockIndex>> BlockIndex::Load(TableFile file,
                                                     std::shared_ptr<BlockCache> cache) {
  WEIR_RETURN_IF_ERROR(file.source->VerifySize(file.size));
  WEIR_ASSIGN_OR_RETURN(const BlockHandle handle, file.FindIndex());
  std::vector<BlockHandle> partitions;
  WEIR_ASSIGN_OR_RETURN(std::string top,
                        Repack(file, handle, [&](BlockHandle partition, std::string& value) {
                          AppendVarint(partitions.size(), value);
                          partitions.push_back(partition);
                        }));
  partitions.shrink_to_fit();
  return std::unique_ptr<BlockIndex>(
      new BlockIndex(file, std::move(top), std::move(partitions), std::move(cache)));
}

BlockIndex::BlockIndex(TableFile file, std::string top, std::vector<BlockHandle> partitions,
                       std::shared_ptr<BlockCache> cache)
    : file_(file),
      top_(std::move(top)),
      partitions_(std::move(partitions)),
      shelf_(std::move(cache), partitions_.size(),
             sizeof *this + top_.size() + partitions_.size() * sizeof(BlockHandle)) {}

Result<BlockCache::Pin> BlockIndex::Partition(std::size_t number) const {
  if (BlockCache::Pin cached = shelf_.Find(number)) return cached;
  WEIR_ASSIGN_OR_RETURN(const std::string packed,
                        Repack(file_, partitions_[number], std::mem_fn(&BlockHandle::AppendTo)));
  return shelf_.Insert(number, packed);
}

Status BlockIndex::Find(Search search, BlockCursor& cursor,
                        std::vector<BlockHandle>& blocks) const {
  blocks.clear();
  cursor.Open(FetchedWhole(top_));
  if (!cursor.Seek(search.key)) return {};
  for (std::size_t number = ByteReader(cursor.value()).Varint();
       blocks.empty() && number < partitions_.size(); ++number) {
    WEIR_ASSIGN_OR_RETURN(const BlockCache::Pin partition, Partition(number));
    cursor.Open(FetchedWhole(partition.bytes()));
    for (bool more = cursor.Seek(search.key); more; more = cursor.Next()) {
      ByteReader in(cursor.value());
      const BlockHandle block = BlockHandle::Take(in);
      if (block.offset < search.min_offset) continue;
      search.min_offset = block.end();
      blocks.push_back(block);
      if (blocks.size() == search.max_blocks || !cursor.key().starts_with(search.prefix)) break;
    }
  }
  return {};
}

std::optional<BlockHandle> BlockIndex::MissingPartition(std::string_view key) const {
  BlockCursor cursor;
  cursor.Open(*Block::Parse(top_));
  if (!cursor.Seek(key)) return std::nullopt;
  const std::size_t number = ByteReader(cursor.value()).Varint();
  return shelf_.Find(number) ? std::nullopt : std::optional(partitions_[number]);
}

Result<std::optional<std::string>> BlockIndex::KeyBefore(std::string_view key,
                                                         std::size_t blocks) const {
  std::deque<std::string> lower;
  BlockCursor cursor;
  const auto collect = [&](std::string_view block) {
    cursor.Open(*Block::Parse(block));
    std::size_t count = 0;
    for (; cursor.Next() && cursor.key() < key; ++count) {
      if (lower.size() == blocks) lower.pop_front();
      lower.emplace_back(cursor.key());
    }
    return count;
  };
  const std::size_t number = collect(top_);
  if (lower.size() > 1) lower.erase(lower.begin(), lower.end() - 1);
  if (number < partitions_.size()) {
    WEIR_ASSIGN_OR_RETURN(const BlockCache::Pin partition, Partition(number));
    collect(partition.bytes());
  }
  if (lower.empty()) return std::nullopt;
  return std::move(lower.front());
}

Result<std::vector<BlockIndex::Stretch>> BlockIndex::BlocksAtEvery(std::uint64_t bytes) const {
  std::vector<Stretch> stretches;
  std::string last_key;
  BlockCursor cursor;
  for (std::size_t number = 0; number < partitions_.size(); ++number) {
    WEIR_ASSIGN_OR_RETURN(const BlockCache::Pin partition, Partition(number));
    for (cursor.Open(*Block::Parse(partition.bytes())); cursor.Next(); last_key = cursor.key()) {
      ByteReader in(cursor.value());
      const BlockHandle block = BlockHandle::Take(in);
      const std::uint64_t places = block.end() / bytes - block.offset / bytes;
      if (places > 0) stretches.push_back({last_key, std::string(cursor.key()), places});
    }
  }
  return stretches;
}

}  // namespace weir
