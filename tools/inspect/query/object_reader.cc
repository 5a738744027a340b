#include "tools/inspect/query/object_reader.h"

#include <algorithm>

#include "base/error.h"

namespace weir::query {
namespace {

constexpr std::uint64_t kSmallestBlock = 32 << 10;
constexpr std::uint64_t kLargestBlock = 1 << 20;
constexpr std::uint64_t kBudget = 96 << 20;
// A table is read in three places at once: its rows, its index and its Bloom filter.
constexpr std::size_t kBlocksPerFile = 3;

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

class ObjectReader::RangeFile final : public File {
 public:
  RangeFile(ObjectReader& reader, ObjectRange range) : reader_(reader), range_(std::move(range)) {}

  Result<std::uint64_t> Size() override { return range_.size; }

  Status ReadAt(std::uint64_t offset, std::span<char> out) override {
    for (std::size_t done = 0; done < out.size();) {
      WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, reader_.BytesAt(range_, offset + done));
      done += bytes.copy(&out[done], out.size() - done);
    }
    return {};
  }

  Status WriteAt(std::uint64_t, std::string_view) override {
    return {StatusCode::kIoError, "a snapshot's file cannot be written to"};
  }
  Status Sync() override { return {}; }

 private:
  ObjectReader& reader_;
  ObjectRange range_;
};

class ObjectReader::RangeSource final : public FileSource {
 public:
  RangeSource(ObjectReader& reader, ObjectRange range)
      : reader_(reader), range_(std::move(range)), path_(reader.store_.uri() + '/' + range_.name) {}

  Result<std::unique_ptr<File>> Open() const override {
    return std::make_unique<RangeFile>(reader_, range_);
  }
  const std::string& path() const override { return path_; }

 private:
  ObjectReader& reader_;
  ObjectRange range_;
  std::string path_;
};

ObjectReader::ObjectReader(ObjectStore& store, ReadLog& log, std::size_t at_once)
    : store_(store), log_(log), capacity_(kBlocksPerFile * (at_once + 1)) {
  const bool local = store.LocalPath("any").has_value();
  block_bytes_ =
      local ? kSmallestBlock : std::clamp(kBudget / capacity_, kSmallestBlock, kLargestBlock);
}

std::shared_ptr<const FileSource> ObjectReader::Open(ObjectRange file) {
  return std::make_shared<RangeSource>(*this, std::move(file));
}

Result<std::string_view> ObjectReader::BytesAt(const ObjectRange& file, std::uint64_t offset) {
  const auto too_short = [&] {
    return Error(StatusCode::kCorruption, "file {} is damaged: it should have {} bytes",
                 Quote(file.name), file.size);
  };
  if (offset >= file.size) return too_short();
  const std::uint64_t start = offset - offset % block_bytes_;
  BlockId id(file.name, file.offset + start);
  if (const auto known = index_.find(id); known != index_.end()) {
    blocks_.splice(blocks_.begin(), blocks_, known->second);
  } else {
    const std::uint64_t length = std::min(block_bytes_, file.size - start);
    WEIR_ASSIGN_OR_RETURN(std::string bytes, store_.ReadRange(file.name, id.second, length));
    if (bytes.size() != length) return too_short();
    log_.Add(fmt::format("{}@{}", file.name, file.offset), length);
    if (blocks_.size() == capacity_) {
      index_.erase(blocks_.back().first);
      blocks_.pop_back();
    }
    blocks_.emplace_front(id, std::move(bytes));
    index_.emplace(std::move(id), blocks_.begin());
  }
  return std::string_view(blocks_.front().second).substr(offset - start);
}

}  // namespace weir::query
