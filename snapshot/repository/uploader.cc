#include "snapshot/repository/uploader.h"

#include "base/error.h"
#include "snapshot/repository/layout.h"

namespace weir {

Uploader::Uploader(std::shared_ptr<Root> root, SnapshotId id, DataObjects reusable)
    : root_(std::move(root)), id_(id), reusable_(std::move(reusable)), threads_(root_->threads()) {}

Uploader::~Uploader() {
  Stop(CatchOutOfMemory([] { return Status(StatusCode::kCancelled, "the snapshot was dropped"); }));
  workers_.CancelAndWait();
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
  const auto falls_to_us = [&] { return !has_workers_ && !tasks_.empty(); };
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

  Status status = CatchOutOfMemory(
      [&] { return task(stop_.get_token()).WithContext(fmt::format("snapshot {}", id_)); });
  task = nullptr;  // Lets go of its cut before anyone learns that it is done.
  if (!status.ok()) Stop(std::move(status));

  lock.lock();
  --running_;
  changed_.notify_all();
  return true;
}

void Uploader::Stop(Status reason) {
  std::list<Task> unwanted;  // Dropping a cut may delete files, so that waits for the unlock.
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
  // If no thread can be had, whoever waits does the work.
  has_workers_ |= workers_.Post(ThreadPool::Priority::kUrgent, [this] { Step(); }).ok();
}

Status Uploader::Admit(LocalPart made) {
  const auto part = std::make_shared<const LocalPart>(std::move(made));
  for (const CutFile& file : part->files) {
    const std::optional<ContentHash> hash = ContentHash::FromHex(file.id);
    if (!hash) return Error(StatusCode::kInvalidArgument, "{} is no file's id", Quote(file.id));
    if (Place(*hash, file.size).uploader != id_) continue;
    if (const std::lock_guard lock(mutex_); !taken_.insert(*hash).second) continue;
    Enqueue([this, part, &file, hash](const std::stop_token& cancel) -> Status {
      std::shared_ptr<const std::string> fetched;
      if (file.path.empty()) {
        WEIR_ASSIGN_OR_RETURN(fetched, part->owner->Fetch(file, cancel));
      }
      return root_->store().Upload({fetched ? *fetched : file.path, file.size, *hash},
                                   DataName(id_, *hash), cancel);
    });
  }
  const std::lock_guard lock(mutex_);
  descriptions_.insert(part->description);
  return {};
}

}  // namespace weir
