#include "snapshot/repository/uploader.h"

#include <system_error>

#include "base/error.h"
#include "snapshot/repository/layout.h"

namespace weir {

Uploader::Uploader(std::shared_ptr<Root> root, SnapshotId id, DataObjects reusable)
    : root_(std::move(root)), id_(id), reusable_(std::move(reusable)) {}

Uploader::~Uploader() {
  Stop({StatusCode::kCancelled, "the snapshot was dropped"});
  for (std::thread& worker : workers_) worker.join();
}

void Uploader::Add(PartMaker make) {
  Enqueue([this, make = std::move(make)](const std::stop_token& cancel) -> Status {
    WEIR_ASSIGN_OR_RETURN(LocalPart part, make(cancel));
    return Admit(std::move(part));
  });
}

Result<std::set<std::string>> Uploader::Wait(const std::stop_token& cancel) {
  std::unique_lock lock(mutex_);
  const auto is_idle = [&] { return running_ == 0 && tasks_.empty(); };
  const auto falls_to_us = [&] { return workers_.empty() && !tasks_.empty(); };
  while (!is_idle()) {
    if (cancel.stop_requested()) return Status(StatusCode::kCancelled, "the wait was cancelled");
    if (falls_to_us()) {
      lock.unlock();
      Step();
      lock.lock();
    } else {
      changed_.wait(lock, cancel, [&] { return is_idle() || falls_to_us(); });
    }
  }
  if (!failure_.ok()) return failure_;
  return descriptions_;
}

bool Uploader::Step() {
  std::unique_lock lock(mutex_);
  if (tasks_.empty()) return false;
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  ++running_;
  lock.unlock();

  Status status = task(stop_.get_token());
  task = nullptr;  // Lets go of its cut before anyone learns that it is done.
  if (!status.ok()) Stop(status.WithContext(fmt::format("snapshot {}", id_)));

  lock.lock();
  --running_;
  changed_.notify_all();
  return true;
}

void Uploader::Stop(Status reason) {
  std::deque<Task> unwanted;  // Dropping a cut may delete files, so that waits for the unlock.
  {
    const std::lock_guard lock(mutex_);
    if (failure_.ok()) failure_ = std::move(reason);
    unwanted.swap(tasks_);
  }
  stop_.request_stop();
  changed_.notify_all();
}

DataObject Uploader::Place(const ContentHash& hash, std::uint64_t size) const {
  const auto stored = reusable_.find(hash);
  return stored != reusable_.end() && stored->second.size == size ? stored->second
                                                                  : DataObject{size, id_};
}

void Uploader::Enqueue(Task task) {
  const std::lock_guard lock(mutex_);
  if (!failure_.ok()) return;
  tasks_.push_back(std::move(task));
  changed_.notify_all();
  if (workers_.size() >= std::min<std::size_t>(root_->threads(), running_ + tasks_.size())) return;
  try {
    workers_.emplace_back([this] { Work(); });
  } catch (const std::system_error&) {
    return;  // The other workers do the task, or else whoever waits.
  }
}

void Uploader::Work() {
  while (!stop_.stop_requested()) {
    if (Step()) continue;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop_.get_token(), [&] { return !tasks_.empty(); });
  }
}

Status Uploader::Admit(LocalPart made) {
  const auto part = std::make_shared<const LocalPart>(std::move(made));
  for (const CutFile& file : part->files) {
    const std::optional<ContentHash> hash = ContentHash::FromHex(file.id);
    if (!hash) return Error(StatusCode::kInvalidArgument, "{} is no file's id", Quote(file.id));
    if (Place(*hash, file.size).uploader != id_) continue;
    if (const std::lock_guard lock(mutex_); !taken_.insert(*hash).second) continue;
    Enqueue([this, part, &file, hash](const std::stop_token& cancel) {
      return root_->store().Upload({file.path, file.size, *hash}, DataName(id_, *hash), cancel);
    });
  }
  const std::lock_guard lock(mutex_);
  descriptions_.insert(part->description);
  return {};
}

}  // namespace weir
