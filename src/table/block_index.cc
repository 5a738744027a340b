#include "table/block_index.h"

#include <algorithm>

namespace weir {
namespace {

constexpr std::size_t kEntriesPerRestart = 8;

// Calls `visit` with each key of an index block and its handle. False if either declines.
Result<bool> ForEachIndexed(File& file, std::uint64_t file_size, BlockHandle handle, auto visit) {
  BlockReader reader;
  WEIR_ASSIGN_OR_RETURN(const std::optional<Block> block, reader.Read(file, file_size, handle));
  if (!block) return false;
  for (ByteReader in(block->entries); !in.empty();) {
    const bool whole_key = in.Varint() == 0;
    const std::string_view key = in.Sized();
    const BlockHandle indexed = BlockHandle::Take(in);
    if (!whole_key || !in.ok()) return false;
    WEIR_ASSIGN_OR_RETURN(const bool taken, visit(key, indexed));
    if (!taken) return false;
  }
  return true;
}

class BlockBuilder {
 public:
  void Add(std::string_view key, BlockHandle handle) {
    if (count_++ % kEntriesPerRestart == 0) {
      AppendBigEndian(__builtin_bswap32(static_cast<std::uint32_t>(entries.size())), restarts);
      last_key_.clear();
    }
    const std::size_t shared = std::ranges::mismatch(key, last_key_).in1 - key.begin();
    value_.clear();
    AppendVarint(handle.offset, value_);
    AppendVarint(handle.size, value_);
    for (const std::size_t size : {shared, key.size() - shared, value_.size()}) {
      AppendVarint(size, entries);
    }
    entries.append(key.substr(shared)).append(value_);
    last_key_ = key;
  }

  std::string entries;
  std::string restarts;

 private:
  std::size_t count_ = 0;
  std::string last_key_;
  std::string value_;
};

}  // namespace

Result<std::optional<BlockIndex>> BlockIndex::Load(File& file, std::uint64_t file_size,
                                                   std::size_t max_bytes) {
  WEIR_ASSIGN_OR_RETURN(const auto top, BlockReader::FindIndex(file, file_size));
  if (!top) return std::nullopt;
  BlockBuilder packed;
  const auto add_block = [&](std::string_view key, BlockHandle block) -> Result<bool> {
    packed.Add(key, block);
    return packed.entries.size() + packed.restarts.size() <=
           std::min<std::size_t>(max_bytes, INT32_MAX);
  };
  const auto add_partition = [&](std::string_view /*key*/, BlockHandle partition) {
    return ForEachIndexed(file, file_size, partition, add_block);
  };
  WEIR_ASSIGN_OR_RETURN(const bool whole, ForEachIndexed(file, file_size, *top, add_partition));
  if (!whole || packed.entries.empty()) return std::nullopt;

  BlockIndex index(file, file_size);
  index.entries_ = packed.entries;  // A copy has no spare capacity.
  index.restarts_ = packed.restarts;
  return index;
}

Result<BlockIndex::Answer> BlockIndex::Get(std::string_view key, BlockReader& reader,
                                           std::string& row) const {
  Block::Entry& entry = reader.spare_entry();
  Block::Seek seek = Block{entries_, restarts_}.FirstFrom(key, 0, entry);
  if (seek == Block::Seek::kFound) {
    ByteReader handle(entry.value);
    WEIR_ASSIGN_OR_RETURN(const std::optional<Block> block,
                          reader.Read(*file_, file_size_, BlockHandle::Take(handle)));
    seek = block ? block->FirstFrom(key, kRowKeySuffixBytes, entry) : Block::Seek::kDeclined;
    // The index key was not the block's last, so the row may be in the next block.
    if (seek == Block::Seek::kPastTheEnd) seek = Block::Seek::kDeclined;
  }
  Answer answer = seek == Block::Seek::kDeclined ? Answer::kDeclined : Answer::kAbsent;
  if (seek == Block::Seek::kFound) {
    RowUnpacker& rows = reader.spare_unpacker();
    rows.Open(entry.key, entry.value);
    if (rows.NextFrom(key) && rows.key() == key) {
      row = rows.row();
      answer = Answer::kFound;
    }
    if (rows.malformed()) answer = Answer::kDeclined;
  }
  reader.ReleaseIfLarge();
  return answer;
}

}  // namespace weir
