#include "tools/input/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"

namespace weir::input {
namespace {

class DescriptorSource final : public ByteSource {
 public:
  // Owns `fd`.
  DescriptorSource(int fd, std::string name) : fd_(fd), name_(std::move(name)) {
    struct stat info = {};
    if (::fstat(fd_, &info) != 0 || !S_ISREG(info.st_mode)) return;
    // Standard input may be a file of which the shell has already read a part.
    start_ = ::lseek(fd_, 0, SEEK_CUR);
    if (start_ >= 0) progress_.total_bytes = std::max<off_t>(info.st_size - start_, 0);
  }
  ~DescriptorSource() override { ::close(fd_); }
  DescriptorSource(const DescriptorSource&) = delete;
  DescriptorSource& operator=(const DescriptorSource&) = delete;

  Result<std::size_t> Read(std::span<char> out) override {
    const off_t offset = start_ + static_cast<off_t>(progress_.bytes_read);
    ssize_t count = 0;
    do {
      count = is_regular_file() ? ::pread(fd_, out.data(), out.size(), offset)
                                : ::read(fd_, out.data(), out.size());
    } while (count < 0 && errno == EINTR);
    if (count < 0) return SystemError("read", name_);
    progress_.bytes_read += count;
    if (is_regular_file() && progress_.total_bytes < progress_.bytes_read) {
      progress_.total_bytes = progress_.bytes_read;
    }
    return static_cast<std::size_t>(count);
  }

  std::string name() const override { return Printable(name_); }
  ReadProgress progress() const override { return progress_; }

  std::unique_ptr<ByteSource> Reopen() const override {
    const int fd = is_regular_file() ? ::fcntl(fd_, F_DUPFD_CLOEXEC, 0) : -1;
    return fd < 0 ? nullptr : std::make_unique<DescriptorSource>(fd, name_);
  }

 private:
  bool is_regular_file() const { return progress_.total_bytes.has_value(); }

  int fd_;
  std::string name_;
  off_t start_ = 0;
  ReadProgress progress_;
};

class MemorySource final : public ByteSource {
 public:
  MemorySource(std::string bytes, std::size_t bytes_per_read)
      : bytes_(std::move(bytes)), bytes_per_read_(bytes_per_read) {}

  Result<std::size_t> Read(std::span<char> out) override {
    const std::size_t count = bytes_.copy(out.data(), std::min(out.size(), bytes_per_read_), read_);
    read_ += count;
    return count;
  }

  std::string name() const override { return "input"; }
  ReadProgress progress() const override { return {read_, bytes_.size()}; }
  std::unique_ptr<ByteSource> Reopen() const override { return nullptr; }

 private:
  std::string bytes_;
  std::size_t bytes_per_read_;
  std::size_t read_ = 0;
};

}  // namespace

std::string NameOf(const ByteSources& sources) {
  std::string first = sources.front()->name();
  if (sources.size() == 1) return first;
  if (sources.size() == 2) return first + " and " + sources.back()->name();
  return fmt::format("{} and {} more files", first, sources.size() - 1);
}

Result<std::unique_ptr<ByteSource>> OpenSource(const std::string& path) {
  const bool is_stdin = path == "-";
  const std::string name = is_stdin ? "standard input" : path;
  const int fd = is_stdin ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return SystemError("open", name);
  return std::make_unique<DescriptorSource>(fd, name);
}

std::unique_ptr<ByteSource> StringSource(std::string bytes, std::size_t bytes_per_read) {
  return std::make_unique<MemorySource>(std::move(bytes), std::max<std::size_t>(bytes_per_read, 1));
}

}  // namespace weir::input
