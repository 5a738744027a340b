#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "runtime/disk/disk_use.h"
#include "runtime/reopening_file.h"

namespace weir {

class WorkDirectory;

struct ByteRange {
  bool empty() const { return begin >= end; }
  std::uint64_t size() const { return end - begin; }

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// What the disk has of a file: all of it, or some pages of a sparse one. It is removed with this
// object, and its bytes are refunded. Thread-safe.
class LocalCopy {
 public:
  static constexpr std::uint64_t kPageBytes = 16 << 10;
  // Of one request to the store.
  static constexpr std::uint64_t kMaxTransferBytes = 2 << 20;

  // For a file that is made on this machine.
  LocalCopy(std::shared_ptr<WorkDirectory> directory, std::string path);
  // For one that comes page by page.
  LocalCopy(std::shared_ptr<WorkDirectory> directory, std::string path, std::uint64_t size);
  LocalCopy(const LocalCopy&) = delete;
  LocalCopy& operator=(const LocalCopy&) = delete;
  ~LocalCopy();

  const std::string& path() const { return file_.path(); }
  Result<std::shared_ptr<File>> Open() const { return file_.Open(); }
  Status ReadAt(std::uint64_t offset, std::span<char> out) const;

  // It was made here, or has been compared with its hash.
  bool is_whole() const { return whole_; }
  void MarkWhole() { whole_ = true; }

  std::uint64_t charged() const { return charged_; }
  // Charges the disk until `bytes` in all are covered. It fails as Patience::AwaitRoom() does.
  Status Cover(std::uint64_t bytes, DiskUse use, const std::stop_token& cancel = {});

  std::uint64_t missing_bytes() const { return missing_bytes_; }
  bool Has(ByteRange range) const;

  // Waits for the pages of `wanted` that are on their way, and reserves the first that are still
  // missing, with more of `welcome` around them. Empty if none is missing, and nullopt after
  // `cancel`.
  std::optional<ByteRange> Claim(ByteRange wanted, ByteRange welcome,
                                 const std::stop_token& cancel);
  // The bytes that it has and that are claimed.
  std::uint64_t claimed_bytes() const { return claimed_bytes_; }
  Status Store(ByteRange claimed, std::string_view bytes);
  // It ends each claim, stored or not.
  void Release(ByteRange claimed);

  // How many bytes it has right before this one, up to a limit.
  std::uint64_t RunBefore(std::uint64_t offset, std::uint64_t limit) const;

 private:
  bool HasPage(std::uint64_t page) const { return (pages_[page / 64] >> page % 64 & 1) != 0; }
  bool IsClaimed(std::uint64_t page) const;

  const std::shared_ptr<WorkDirectory> directory_;
  ReopeningFile file_;
  const std::uint64_t size_ = 0;
  std::atomic<bool> whole_;
  std::atomic<std::uint64_t> charged_ = 0;

  std::vector<std::atomic<std::uint64_t>> pages_;  // A bit for each that is there.
  std::atomic<std::uint64_t> missing_bytes_ = 0;
  std::atomic<std::uint64_t> claimed_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable_any released_;
  std::vector<ByteRange> claims_;
  bool exists_ = false;
};

}  // namespace weir
