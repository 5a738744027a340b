#include "runtime/reopening_file.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace weir {
namespace {

// Asked each time, since a host may change the limit.
std::size_t MaxOpenFiles() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::max<std::size_t>(limit.rlim_cur / 4, 1);
}

}  // namespace

// One for the process and not for each runtime, because the limit is the process's.
struct ReopeningFile::Registry {
  std::mutex mutex;
  std::list<const ReopeningFile*> open;  // The clock's hand is at the front.
};

ReopeningFile::Registry& ReopeningFile::registry() {
  // Never destroyed, because backends may still run while the process exits.
  static Registry& registry = *new Registry;
  return registry;
}

ReopeningFile::ReopeningFile(FileSystem& file_system, std::string path)
    : all_(registry()), file_system_(file_system), path_(std::move(path)) {}

Result<std::shared_ptr<File>> ReopeningFile::Open() const {
  if (const std::lock_guard lock(mutex_); file_) {
    referenced_ = true;
    return file_;
  }
  CloseLeastUsed(MaxOpenFiles() - 1);
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<File> file, file_system_.OpenFile(path_));
  const std::lock_guard all_lock(all_.mutex);
  const std::lock_guard lock(mutex_);
  if (!file_) {
    place_ = all_.open.insert(all_.open.end(), this);
    file_ = std::move(file);
  }
  return file_;
}

void ReopeningFile::CloseLeastUsed(std::size_t keep) const {
  const std::lock_guard all_lock(all_.mutex);
  for (std::size_t chances = all_.open.size(); all_.open.size() > keep;) {
    const ReopeningFile& first = *all_.open.front();
    const std::lock_guard lock(first.mutex_);
    if (std::exchange(first.referenced_, false) && chances > 0) {
      --chances;
      all_.open.splice(all_.open.end(), all_.open, all_.open.begin());
    } else {
      first.file_.reset();
      all_.open.pop_front();
    }
  }
}

void ReopeningFile::Close() {
  std::shared_ptr<File> file;  // It is closed after the unlock.
  const std::lock_guard all_lock(all_.mutex);
  file.swap(file_);
  if (file) all_.open.erase(place_);
}

}  // namespace weir
