#pragma once

#include <chrono>
#include <condition_variable>
#include <fstream>
#include <memory>
#include <mutex>
#include <utility>

#include "support/job.h"
#include "weir/remote_files.h"

namespace weir::test {

// The files of a snapshot, in a store that answers all waiting requests at once when no more come.
// Requests that depend on each other thus take a wave each, and those that overlap share one.
class WaveStore final : public RemoteFiles {
 public:
  struct Counts {
    std::uint64_t requests = 0;
    std::uint64_t waves = 0;
  };

  WaveStore(SavedSnapshot snapshot, std::chrono::milliseconds lull)
      : snapshot_(std::move(snapshot)), lull_(lull) {}

  static RestoreSource SourceOf(const std::shared_ptr<WaveStore>& store) {
    return {.descriptions = store->snapshot_.descriptions,
            .remote = [store](const RestoreNeeds&) { return std::shared_ptr<RemoteFiles>(store); }};
  }

  // Since the last call.
  Counts TakeCounts() {
    const std::lock_guard lock(mutex_);
    return std::exchange(counts_, {});
  }

  void LoseAllFiles() {
    const std::lock_guard lock(mutex_);
    is_lost_ = true;
  }

  Status Read(std::string_view id, std::uint64_t offset, std::span<char> out,
              const std::stop_token&) override {
    std::unique_lock lock(mutex_);
    if (is_lost_) return {StatusCode::kNotFound, "the test lost the file"};
    ++counts_.requests;
    const std::uint64_t own = ++arrivals_;
    const auto is_answered = [&] { return answered_ >= own; };
    if (!wave_.wait_for(lock, lull_, is_answered) && arrivals_ == own) {
      answered_ = own;
      ++counts_.waves;
      wave_.notify_all();
    }
    wave_.wait(lock, is_answered);
    lock.unlock();

    std::ifstream file(*snapshot_.files / id, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(out.data(), static_cast<std::streamsize>(out.size()));
    return file ? Status() : Status(StatusCode::kCorruption, "the file ends too early");
  }

 private:
  const SavedSnapshot snapshot_;
  const std::chrono::milliseconds lull_;
  std::mutex mutex_;
  std::condition_variable wave_;
  std::uint64_t arrivals_ = 0;
  std::uint64_t answered_ = 0;
  Counts counts_;
  bool is_lost_ = false;
};

}  // namespace weir::test
