#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>

#include "runtime/disk/local_disk.h"
#include "weir/function_ref.h"

namespace weir {

struct DiskOptions {
  std::shared_ptr<LocalDisk> disk = std::make_shared<LocalDisk>();
  std::chrono::milliseconds deadline = std::chrono::seconds(60);
  // If not, files are fetched only by LocalDisk::Step(), nothing waits, and tries are counted.
  bool threads = true;
};

// A stop that is also requested when one of two others is.
class EitherStop {
 public:
  EitherStop(const std::stop_token& one, const std::stop_token& other)
      : one_(one, Forward{source_}), other_(other, Forward{source_}) {}

  const std::stop_source& source() const { return source_; }
  std::stop_token token() const { return source_.get_token(); }

 private:
  struct Forward {
    void operator()() const { to.request_stop(); }
    std::stop_source& to;
  };

  std::stop_source source_;
  std::stop_callback<Forward> one_;
  std::stop_callback<Forward> other_;
};

// How long one backend waits for a store or for room on the disk, until it ends. Thread-safe.
class Patience {
 public:
  struct Counters {
    std::atomic<std::uint64_t> remote_reads = 0;
    std::atomic<std::uint64_t> retries = 0;
    std::atomic<std::uint64_t> bytes_fetched = 0;
    std::atomic<std::uint64_t> evictions = 0;
    std::atomic<std::int64_t> nanoseconds_without_room = 0;
  };

  explicit Patience(DiskOptions options) : options_(std::move(options)) {}

  LocalDisk& disk() const { return *options_.disk; }
  bool has_threads() const { return options_.threads; }
  Counters& counters() { return counters_; }

  // Repeats a read of the store while that fails with kIoError or does not answer.
  Status Retry(FunctionRef<Status(const std::stop_token&)> read, const std::stop_token& cancel);

  // Charges the disk. If the use is optional, a lack of room is kLimitExceeded.
  Status AwaitRoom(std::uint64_t bytes, DiskUse use, const std::stop_token& cancel);

  // Ends all waiting, now and from now on. The first reason counts.
  void End(const Status& reason);
  bool has_ended() const { return ended_.stop_requested(); }
  // That reason. It takes no lock unless there is one.
  Status status() const;
  // For a wait that was cut short.
  Status WhyStopped() const;

 private:
  const DiskOptions options_;
  Counters counters_;
  std::stop_source ended_;
  mutable std::mutex mutex_;
  Status reason_;
};

}  // namespace weir
