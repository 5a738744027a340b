#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>

#include "runtime/disk/work_file.h"

namespace weir {

// Keeps one backend's side of the bargain with its host, who may delete a stored file once a newer
// snapshot without it is complete. So before a cut is handed out, each file that it lacks and that
// someone here still reads comes to the disk for good, as far as the disk can spare the room.
// Thread-safe.
class CutLedger {
 public:
  struct Listed {
    std::shared_ptr<WorkFile> file;
    FileIdentity identity;
  };

  // For a file that has a home, or is about to get one.
  void Track(const std::shared_ptr<WorkFile>& file);

  std::uint64_t NumberNextCut() { return ++cuts_begun_; }
  Status Enter(std::uint64_t cut, std::span<const Listed> files, const LocalDisk& disk,
               const std::stop_token& cancel);

  // Once it returns, no transfer runs and no home is held.
  void DisconnectAll();

 private:
  std::shared_ptr<WorkFile> TrackedAfter(std::uint64_t number);

  std::atomic<std::uint64_t> cuts_begun_ = 0;
  std::mutex mutex_;
  std::uint64_t newest_cut_ = 0;
  std::map<std::uint64_t, std::weak_ptr<WorkFile>> tracked_;  // By their numbers.
};

}  // namespace weir
