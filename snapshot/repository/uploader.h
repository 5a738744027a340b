#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "runtime/thread_pool.h"
#include "snapshot/repository/root.h"

namespace weir {

// A part whose files are on this machine, or can be brought there by its cut.
struct LocalPart {
  static LocalPart Of(const Cut& cut) { return {cut.description(), cut.files(), cut}; }

  std::string description;
  std::vector<CutFile> files;
  std::optional<Cut> owner;  // Keeps the files in place.
};

// Stores the new files of one snapshot's parts, in the background. Thread-safe.
class Uploader {
 public:
  using PartMaker = std::function<Result<LocalPart>(const std::stop_token&)>;

  Uploader(std::shared_ptr<Root> root, SnapshotId id, DataObjects reusable);
  ~Uploader();

  void Add(PartMaker make);

  // Returns the descriptions of all parts once their files are stored, or the first failure.
  Result<std::set<std::string>> Wait(const std::stop_token& cancel);

  // Does one piece of the work on this thread. False if none is waiting.
  bool Step();

  // Ends all work for good. Wait() then fails with `reason`, unless there was an earlier failure.
  void Stop(Status reason);

  // Where a file of the snapshot is, once it is stored.
  DataObject Place(const ContentHash& hash, std::uint64_t size) const;

 private:
  using Task = std::function<Status(const std::stop_token&)>;

  void Enqueue(Task task);
  Status Admit(LocalPart made);

  const std::shared_ptr<Root> root_;
  const SnapshotId id_;
  const DataObjects reusable_;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Task> tasks_;
  std::size_t running_ = 0;
  Status failure_;
  std::set<std::string> descriptions_;
  std::set<ContentHash> taken_;  // Uploaded, or about to be.
  bool has_workers_ = false;

  // Its own, as it waits for cuts, and must not hold up their drains or another snapshot.
  ThreadPool threads_;
  ThreadPool::Group workers_{threads_};
};

}  // namespace weir
