#include "runtime/disk/local_copy.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "runtime/disk/patience.h"
#include "runtime/work_directory.h"

namespace weir {
namespace {

constexpr std::uint64_t kPage = LocalCopy::kPageBytes;

std::uint64_t PagesUpTo(std::uint64_t offset) { return (offset + kPage - 1) / kPage; }

// As file systems count.
std::uint64_t InBlocks(std::uint64_t bytes) {
  constexpr std::uint64_t kBlockBytes = 4 << 10;
  return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

}  // namespace

LocalCopy::LocalCopy(std::shared_ptr<WorkDirectory> directory, std::string path)
    : directory_(std::move(directory)),
      file_(directory_->file_system(), std::move(path)),
      whole_(true),
      exists_(true) {}

LocalCopy::LocalCopy(std::shared_ptr<WorkDirectory> directory, std::string path, std::uint64_t size)
    : directory_(std::move(directory)),
      file_(directory_->file_system(), std::move(path)),
      size_(size),
      whole_(false),
      pages_(PagesUpTo(size) / 64 + 1),
      missing_bytes_(size) {}

LocalCopy::~LocalCopy() {
  file_.Close();  // A network file system keeps a file that is open.
  // A file that cannot be removed now goes with its folder.
  if (exists_) {
    std::ignore = CatchOutOfMemory([&] { return directory_->file_system().RemoveFile(path()); });
  }
  directory_->patience().disk().Refund(charged_);
}

Status LocalCopy::ReadAt(std::uint64_t offset, std::span<char> out) const {
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<File> file, Open());
  return file->ReadAt(offset, out);
}

Status LocalCopy::Cover(std::uint64_t bytes, DiskUse use, const std::stop_token& cancel) {
  const std::uint64_t aim = InBlocks(bytes);
  const std::uint64_t more = aim - std::min(aim, charged());
  if (more == 0) return {};
  WEIR_RETURN_IF_ERROR(directory_->patience().AwaitRoom(more, use, cancel));

  // Another thread may have covered the same bytes meanwhile.
  std::unique_lock lock(mutex_);
  const std::uint64_t needed = aim - std::min(aim, charged());
  charged_ += needed;
  lock.unlock();
  if (needed < more) directory_->patience().disk().Refund(more - needed);
  return {};
}

bool LocalCopy::Has(ByteRange range) const {
  if (is_whole()) return true;
  for (std::uint64_t page = range.begin / kPage; page < PagesUpTo(range.end); ++page) {
    if (!HasPage(page)) return false;
  }
  return true;
}

std::uint64_t LocalCopy::RunBefore(std::uint64_t offset, std::uint64_t limit) const {
  std::uint64_t page = offset / kPage;
  while (page > 0 && offset - page * kPage < limit && HasPage(page - 1)) --page;
  return offset - page * kPage;
}

bool LocalCopy::IsClaimed(std::uint64_t page) const {
  return std::ranges::any_of(claims_, [&](const ByteRange& claim) {
    return page * kPage >= claim.begin && page * kPage < claim.end;
  });
}

std::optional<ByteRange> LocalCopy::Claim(ByteRange wanted, ByteRange welcome,
                                          const std::stop_token& cancel) {
  const auto is_free = [&](std::uint64_t page) { return !HasPage(page) && !IsClaimed(page); };
  std::uint64_t first = 0;
  const auto can_go_on = [&] {
    for (first = wanted.begin / kPage; first < PagesUpTo(wanted.end); ++first) {
      if (is_free(first)) return true;
    }
    return Has(wanted);
  };
  if (is_whole()) return ByteRange();
  std::unique_lock lock(mutex_);
  if (!released_.wait(lock, cancel, can_go_on)) return std::nullopt;
  if (first >= PagesUpTo(wanted.end)) return ByteRange();

  std::uint64_t end = first + 1;
  const auto may_grow = [&] { return (end - first) * kPage < kMaxTransferBytes; };
  while (may_grow() && end < PagesUpTo(std::min(welcome.end, size_)) && is_free(end)) ++end;
  while (may_grow() && first > welcome.begin / kPage && is_free(first - 1)) --first;
  const ByteRange claim = claims_.emplace_back(first * kPage, std::min(end * kPage, size_));
  claimed_bytes_ += claim.size();
  return claim;
}

// The descriptor is not kept, as there may be thousands of such files.
Status LocalCopy::Store(ByteRange claimed, std::string_view bytes) {
  FileSystem& file_system = directory_->file_system();
  if (const std::lock_guard lock(mutex_); !exists_) {
    WEIR_RETURN_IF_ERROR(file_system.CreateFile(path()).status());
    exists_ = true;
  }
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<File> file, file_system.OpenFileForWriting(path()));
  WEIR_RETURN_IF_ERROR(file->WriteAt(claimed.begin, bytes));
  file.reset();
  // First, so that whoever finds the last page there also finds the copy complete.
  missing_bytes_ -= claimed.size();
  for (std::uint64_t page = claimed.begin / kPage; page < PagesUpTo(claimed.end); ++page) {
    pages_[page / 64] |= std::uint64_t{1} << page % 64;
  }
  return {};
}

void LocalCopy::Release(ByteRange claimed) {
  const std::lock_guard lock(mutex_);
  if (!HasPage(claimed.begin / kPage)) claimed_bytes_ -= claimed.size();
  std::erase_if(claims_, [&](const ByteRange& claim) { return claim.begin == claimed.begin; });
  released_.notify_all();
}

}  // namespace weir
