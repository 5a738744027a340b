#include "bench/restore/disk_gauge.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>

namespace weir::bench {
namespace {

namespace fs = std::filesystem;

// A file that is deleted but still open keeps its blocks.
std::uint64_t BytesTakenBy(const std::string& directory) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(directory, error), end; !error && at != end;
       at.increment(error)) {
    files.insert(at->path());
  }
  for (fs::directory_iterator at("/proc/self/fd", error), end; !error && at != end;
       at.increment(error)) {
    std::error_code closed;
    const std::string target = fs::read_symlink(at->path(), closed);
    if (target.starts_with(directory) && target.ends_with(" (deleted)")) files.insert(at->path());
  }
  // All are listed before any is measured, so a file and its successor seldom both count.
  std::set<ino_t> seen;
  std::uint64_t bytes = 0;
  for (const fs::path& path : files) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    if (seen.insert(file.st_ino).second) bytes += 512 * file.st_blocks;
  }
  return bytes;
}

}  // namespace

DiskGauge::DiskGauge(const std::string& directory)
    : sampler_([this, directory](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
          peak_ = std::max(peak_.load(), BytesTakenBy(directory));
        }
      }) {}

}  // namespace weir::bench
