#include "tools/inspect/query/object_reader.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/error.h"

namespace weir::query {
namespace {

constexpr std::uint64_t kSmallestBlock = 32 << 10;
constexpr std::uint64_t kLargestBlock = 1 << 20;
constexpr std::uint64_t kBudget = 96 << 20;
// A table is read in three places at once: its rows, its index and its Bloom filter.
constexpr std::size_t kBlocksPerTable = 3;
// Slots are made as they are needed, since a manifest can claim any size.
constexpr std::size_t kBlocksPerShelf = 64;

// A scan is in one table of each run, whose rows may point into all its value files in turn.
std::uint64_t BlocksInUse(const Part& part) {
  std::map<std::tuple<Family, std::uint64_t, StateId>, std::size_t> value_files_by_run;
  for (const auto& [info, placement] : part.tables) {
    std::size_t& most =
        value_files_by_run[{info->family, placement.sequence, info->states.front().state}];
    most = std::max(most, info->values.size());
  }
  std::uint64_t blocks = kBlocksPerTable;  // For a look-up beside the scan.
  for (const auto& [run, value_files] : value_files_by_run) blocks += kBlocksPerTable + value_files;
  return blocks;
}

}  // namespace

Status CheckStoredSize(ObjectStore& store, const ObjectRange& file) {
  if (file.offset > 0 || file.size == 0) return {};
  WEIR_ASSIGN_OR_RETURN(const std::string end, store.ReadRange(file.name, file.size - 1, 2));
  if (end.size() == 1) return {};
  return Error(StatusCode::kCorruption, "file {} is damaged: it has {} than its {} bytes",
               Quote(file.name), end.empty() ? "fewer" : "more", file.size);
}

void ReadLog::Add(std::string_view file, std::uint64_t count) {
  if (!files.contains(file)) files.emplace(file);
  bytes += count;
  if (on_read) on_read();
}

class ObjectReader::RangeSource final : public FileSource {
 public:
  RangeSource(ObjectReader& reader, ObjectRange range)
      : reader_(reader),
        block_bytes_(reader.block_bytes_),
        range_(std::move(range)),
        path_(reader.store_.uri() + '/' + range_.name) {}

  const std::string& path() const override { return path_; }
  Result<std::uint64_t> Size() const override { return range_.size; }

  Status ReadAt(std::uint64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      if (offset >= range_.size) return TooShort();
      WEIR_ASSIGN_OR_RETURN(const BlockCache::Pin block, Fetch(offset / block_bytes_));
      const std::size_t copied = block.bytes().copy(out.data(), out.size(), offset % block_bytes_);
      offset += copied;
      out = out.subspan(copied);
    }
    return {};
  }

 private:
  Result<BlockCache::Pin> Fetch(std::uint64_t number) const {
    const BlockCache::Shelf& shelf =
        shelves_.try_emplace(number / kBlocksPerShelf, reader_.cache_, kBlocksPerShelf)
            .first->second;
    if (BlockCache::Pin cached = shelf.Find(number % kBlocksPerShelf)) return cached;
    const std::uint64_t start = number * block_bytes_;
    const std::uint64_t length = std::min(block_bytes_, range_.size - start);
    WEIR_ASSIGN_OR_RETURN(const std::string bytes,
                          reader_.store_.ReadRange(range_.name, range_.offset + start, length));
    if (bytes.size() != length) return TooShort();
    reader_.log_.Add(fmt::format("{}@{}", range_.name, range_.offset), length);
    return shelf.Insert(number % kBlocksPerShelf, bytes);
  }

  Status TooShort() const {
    return Error(StatusCode::kCorruption, "file {} is damaged: it should have {} bytes",
                 Quote(range_.name), range_.size);
  }

  ObjectReader& reader_;
  std::uint64_t block_bytes_;
  ObjectRange range_;
  std::string path_;
  mutable std::map<std::uint64_t, BlockCache::Shelf> shelves_;
};

ObjectReader::ObjectReader(ObjectStore& store, ReadLog& log, std::shared_ptr<BlockCache> cache)
    : store_(store),
      log_(log),
      cache_(std::move(cache)),
      block_bytes_(store.LocalPath("any") ? kSmallestBlock : kLargestBlock) {}

void ObjectReader::PrepareToScan(const Part& part) {
  const std::uint64_t blocks = BlocksInUse(part);
  block_bytes_ = std::clamp(kBudget / blocks, kSmallestBlock, block_bytes_);
  const std::uint64_t room = std::max(room_, blocks * block_bytes_);
  cache_->Widen(room - std::exchange(room_, room));
}

std::shared_ptr<const FileSource> ObjectReader::Open(ObjectRange file) {
  return std::make_shared<RangeSource>(*this, std::move(file));
}

}  // namespace weir::query
