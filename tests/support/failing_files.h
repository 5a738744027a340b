#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/file_system.h"

namespace weir::test {

// The operating system's files, except that one chosen read or write fails.
class FailingFiles final : public FileSystem {
 public:
  enum class Call { kRead, kWrite };

  // Counts from now, and from 1.
  void FailNth(Call call, std::int64_t n) {
    call_ = call;
    countdown_ = n;
  }
  bool has_failed() const { return countdown_ <= 0; }

  Result<std::unique_ptr<File>> OpenFile(const std::string& path) override {
    return Wrap(Posix().OpenFile(path));
  }
  Result<std::unique_ptr<File>> CreateFile(const std::string& path) override {
    return Wrap(Posix().CreateFile(path));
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
      WEIR_RETURN_IF_ERROR(owner_.Count(Call::kRead));
      return file_->ReadAt(offset, out);
    }
    Status WriteAt(std::uint64_t offset, std::string_view bytes) override {
      WEIR_RETURN_IF_ERROR(owner_.Count(Call::kWrite));
      return file_->WriteAt(offset, bytes);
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

  Status Count(Call call) {
    if (call != call_ || --countdown_ != 0) return {};
    return {StatusCode::kIoError, "the test broke the disk"};
  }

  Call call_ = Call::kRead;
  std::atomic<std::int64_t> countdown_ = INT64_MAX;
};

}  // namespace weir::test
