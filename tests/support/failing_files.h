#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>

#include "base/file_system.h"

namespace weir::test {

// The operating system's files, except that one chosen read or write fails or has a wrong bit.
class FailingFiles final : public FileSystem {
 public:
  enum class Call { kRead, kWrite };

  // Counts from now, and from 1.
  void FailNth(Call call, std::int64_t n) {
    call_ = call;
    countdown_ = n;
    flips_ = false;
  }
  void FlipNth(Call call, std::int64_t n) {
    FailNth(call, n);
    flips_ = true;
  }
  bool has_failed() const { return countdown_ <= 0; }
  std::uint64_t reads() const { return reads_; }
  std::uint64_t bytes_read() const { return bytes_read_; }
  std::uint64_t hints() const { return hints_; }
  // As past the page cache.
  void SlowDownReads() { are_slow_ = true; }

  Result<std::unique_ptr<File>> OpenFile(const std::string& path) override {
    return Wrap(Posix().OpenFile(path));
  }
  Result<std::unique_ptr<File>> CreateFile(const std::string& path) override {
    return Wrap(Posix().CreateFile(path));
  }
  Result<std::unique_ptr<File>> OpenFileForWriting(const std::string& path) override {
    return Wrap(Posix().OpenFileForWriting(path));
  }
  Status RemoveFile(const std::string& path) override { return Posix().RemoveFile(path); }
  Status Link(const std::string& from, const std::string& to) override {
    return Posix().Link(from, to);
  }
  Status Rename(const std::string& from, const std::string& to) override {
    return Posix().Rename(from, to);
  }
  Status RenameIfAbsent(const std::string& from, const std::string& to) override {
    return Posix().RenameIfAbsent(from, to);
  }
  Status CreateDirectory(const std::string& path) override { return Posix().CreateDirectory(path); }
  Status RemoveEmptyDirectory(const std::string& path) override {
    return Posix().RemoveEmptyDirectory(path);
  }
  Status SyncDirectory(const std::string& path) override { return Posix().SyncDirectory(path); }
  bool IsWritable(const std::string& path) override { return Posix().IsWritable(path); }
  Result<std::vector<DirectoryEntry>> ListDirectory(const std::string& path) override {
    return Posix().ListDirectory(path);
  }

 private:
  class Wrapped final : public File {
   public:
    Wrapped(FailingFiles& owner, std::unique_ptr<File> file)
        : owner_(owner), file_(std::move(file)) {}

    Result<std::uint64_t> Size() override { return file_->Size(); }
    Status ReadAt(std::uint64_t offset, std::span<char> out) override {
      ++owner_.reads_;
      owner_.bytes_read_ += out.size();
      if (owner_.are_slow_) std::this_thread::sleep_for(std::chrono::microseconds(100));
      WEIR_RETURN_IF_ERROR(file_->ReadAt(offset, out));
      Status status = owner_.Count(Call::kRead, out);
      if (!status.ok()) std::ranges::fill(out, '\0');  // A failed read delivers nothing.
      return status;
    }
    void WillRead(std::uint64_t, std::uint64_t) override { ++owner_.hints_; }
    Status WriteAt(std::uint64_t offset, std::string_view bytes) override {
      std::string copy(bytes);
      WEIR_RETURN_IF_ERROR(owner_.Count(Call::kWrite, copy));
      return file_->WriteAt(offset, copy);
    }
    Status Sync() override { return file_->Sync(); }

   private:
    FailingFiles& owner_;
    std::unique_ptr<File> file_;
  };

  Result<std::unique_ptr<File>> Wrap(Result<std::unique_ptr<File>> file) {
    if (!file.ok()) return file;
    return std::make_unique<Wrapped>(*this, *std::move(file));
  }

  Status Count(Call call, std::span<char> bytes) {
    if (call != call_ || --countdown_ != 0) return {};
    if (!flips_) return {StatusCode::kIoError, "the test broke the disk"};
    if (!bytes.empty()) bytes[bytes.size() / 2] ^= 1;
    return {};
  }

  Call call_ = Call::kRead;
  bool flips_ = false;
  std::atomic<std::int64_t> countdown_ = INT64_MAX;
  std::atomic<std::uint64_t> reads_ = 0;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  std::atomic<std::uint64_t> hints_ = 0;
  std::atomic<bool> are_slow_ = false;
};

}  // namespace weir::test
