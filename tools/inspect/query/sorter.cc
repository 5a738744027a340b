#include "tools/inspect/query/sorter.h"

#include <algorithm>
#include <cstdlib>
#include <queue>
#include <random>
#include <tuple>

#include "base/coding.h"
#include "base/error.h"

namespace weir::query {
namespace {

constexpr std::size_t kBufferBytes = 64 << 10;
constexpr std::size_t kMergeWidth = 64;

// A spill is a series of: size of the key as a varint | size of the value | key | value. It never
// outlives its process, so it needs no version.
class SpillReader {
 public:
  Status Open(const FileSource& source) {
    file_ = &source;
    WEIR_ASSIGN_OR_RETURN(size_, file_->Size());
    return {};
  }

  // False at the end.
  Result<bool> Next() {
    WEIR_RETURN_IF_ERROR(Buffer(2 * kMaxVarintBytes));
    if (used_ == buffer_.size()) return false;
    ByteReader in(std::string_view(buffer_).substr(used_));
    const std::uint64_t key_size = in.Varint();
    const std::uint64_t value_size = in.Varint();
    used_ = buffer_.size() - in.rest().size();
    WEIR_RETURN_IF_ERROR(Buffer(key_size + value_size));
    ByteReader record(std::string_view(buffer_).substr(used_));
    key = record.Bytes(key_size);
    value = record.Bytes(value_size);
    if (!in.ok() || !record.ok())
      return Status(StatusCode::kIoError, "a temporary file is damaged");
    used_ += key_size + value_size;
    return true;
  }

  std::string_view key;
  std::string_view value;

 private:
  // Makes that many unused bytes available, or all that are left.
  Status Buffer(std::uint64_t count) {
    if (buffer_.size() - used_ >= count || offset_ == size_) return {};
    buffer_.erase(0, std::exchange(used_, 0));
    const std::size_t kept = buffer_.size();
    const std::uint64_t more = std::min(std::max(count - kept, kBufferBytes), size_ - offset_);
    buffer_.resize(kept + more);
    return file_->ReadAt(std::exchange(offset_, offset_ + more), std::span(buffer_).subspan(kept));
  }

  const FileSource* file_ = nullptr;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  std::string buffer_;
  std::size_t used_ = 0;
};

}  // namespace

Result<Scratch> Scratch::Create() {
  const char* root = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  std::random_device random;
  Scratch scratch;
  WEIR_ASSIGN_OR_RETURN(
      scratch.directory,
      WorkDirectory::Create(root != nullptr && *root != '\0' ? root : "/tmp",
                            fmt::format("scratch {} {}", random(), random()), FileSystem::Posix()));
  return scratch;
}

Status Sorter::Add(std::string_view key, std::string_view value) {
  const std::size_t held = bytes_.size() + slots_.size() * sizeof(Slot);
  if (held > 0 && held + key.size() + value.size() > scratch_.sort_bytes) {
    WEIR_RETURN_IF_ERROR(SpillMemory());
  }
  // Untouched pages cost nothing, whereas growing by doubling would hold two copies.
  if (slots_.empty()) bytes_.reserve(scratch_.sort_bytes);
  slots_.push_back({bytes_.size(), key.size(), value.size()});
  bytes_.append(key).append(value);
  ++size_;
  return {};
}

Status Sorter::Drain(Visitor visit) {
  size_ = 0;
  if (spills_.empty()) return DrainMemory(visit);
  WEIR_RETURN_IF_ERROR(SpillMemory());
  std::string().swap(bytes_);
  std::vector<Slot>().swap(slots_);
  return Merge(std::exchange(spills_, {}), visit);
}

Status Sorter::DrainMemory(Visitor visit) {
  const auto key_of = [&](const Slot& slot) {
    return std::string_view(bytes_.data() + slot.offset, slot.key_size);
  };
  std::ranges::stable_sort(slots_, {}, key_of);
  for (const Slot& slot : slots_) {
    WEIR_RETURN_IF_ERROR(
        visit(key_of(slot), {bytes_.data() + slot.offset + slot.key_size, slot.value_size}));
  }
  bytes_.clear();
  slots_.clear();
  return {};
}

// Like the digits of a counter: kMergeWidth spills of one size become one of the next.
Status Sorter::SpillMemory() {
  WEIR_ASSIGN_OR_RETURN(Spill spill, Write([&](Visitor write) { return DrainMemory(write); }));
  spills_.push_back(std::move(spill));
  while (spills_.size() >= kMergeWidth) {
    const std::span<const Spill> newest = std::span(spills_).last(kMergeWidth);
    if (newest.front().merges != newest.back().merges) break;
    WEIR_ASSIGN_OR_RETURN(Spill merged, Write([&](Visitor write) { return Merge(newest, write); }));
    merged.merges = newest.back().merges + 1;
    spills_.resize(spills_.size() - kMergeWidth);
    spills_.push_back(std::move(merged));
  }
  return {};
}

Result<Sorter::Spill> Sorter::Write(FunctionRef<Status(Visitor)> produce) const {
  Spill spill{scratch_.directory->NewFile(".sort")};
  const auto fill = [&](File& file) -> Status {
    std::string buffer;
    std::uint64_t offset = 0;
    WEIR_RETURN_IF_ERROR(produce([&](std::string_view key, std::string_view value) -> Status {
      AppendVarint(key.size(), buffer);
      AppendVarint(value.size(), buffer);
      buffer.append(key).append(value);
      if (buffer.size() < kBufferBytes) return {};
      WEIR_RETURN_IF_ERROR(file.WriteAt(offset, buffer));
      offset += buffer.size();
      buffer.clear();
      return {};
    }));
    return file.WriteAt(offset, buffer);
  };
  WEIR_RETURN_IF_ERROR(FillNewFile(scratch_.directory->file_system(), spill.file->path(), fill));
  return spill;
}

Status Sorter::Merge(std::span<const Spill> spills, Visitor visit) {
  std::vector<SpillReader> readers(spills.size());
  const auto later = [](const SpillReader* a, const SpillReader* b) {
    return std::tie(a->key, a) > std::tie(b->key, b);
  };
  std::priority_queue<SpillReader*, std::vector<SpillReader*>, decltype(later)> queue(later);
  const auto advance = [&](SpillReader& reader) -> Status {
    WEIR_ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (more) queue.push(&reader);
    return {};
  };
  for (std::size_t i = 0; i < spills.size(); ++i) {
    WEIR_RETURN_IF_ERROR(readers[i].Open(*spills[i].file));
    WEIR_RETURN_IF_ERROR(advance(readers[i]));
  }
  while (!queue.empty()) {
    SpillReader& reader = *queue.top();
    queue.pop();
    WEIR_RETURN_IF_ERROR(visit(reader.key, reader.value));
    WEIR_RETURN_IF_ERROR(advance(reader));
  }
  return {};
}

}  // namespace weir::query
