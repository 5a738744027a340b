#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "lsm/compaction_plan.h"
#include "lsm/generation.h"
#include "lsm/run_writer.h"

namespace weir {

struct LsmOptions {
  TableHome home;
  KeyGroupRange groups;
  std::uint64_t slice_bytes = std::uint64_t{256} << 20;
  // Without threads, work is done by the Step calls, and by whoever has to wait for it.
  bool threads = true;
};

// The files as they are right after one generation is drained.
struct Ticket {
  bool is_snapshot = false;
  std::shared_ptr<const TableSet> tables;  // Read it through Lsm::Await().
};

// An instance's files, with the two threads that drain into them and compact them. The first
// failure of either stops both for good. Thread-safe.
class Lsm {
 public:
  struct Counters {
    std::uint64_t drains = 0;
    std::uint64_t compactions = 0;
    std::uint64_t raw_bytes_drained = 0;
    std::uint64_t bytes_drained = 0;
    std::uint64_t bytes_compacted = 0;
    std::chrono::nanoseconds drain_cpu_time{0};
    std::chrono::nanoseconds compaction_cpu_time{0};
  };

  Lsm(LsmOptions options, std::vector<TableRef> restored);
  ~Lsm();

  // Holds at least the generations up to any drained() that was read before.
  std::shared_ptr<const TableSet> tables() const;
  std::uint32_t drained() const { return drained_.load(std::memory_order_acquire); }
  std::uint64_t index_bytes() const { return index_bytes_.load(std::memory_order_relaxed); }
  Counters counters() const;
  KeyGroupRange groups() const { return options_.groups; }
  const TableHome& home() const { return options_.home; }

  // Generations are drained in the order in which they come.
  void Submit(std::shared_ptr<Generation> generation, std::weak_ptr<Ticket> ticket = {});
  Status AwaitDrained(std::uint32_t generation);
  Result<std::shared_ptr<const TableSet>> Await(const Ticket& ticket,
                                                const std::stop_token& cancel = {});

  // After a restore, only urgent compaction runs until this is called or a snapshot is cut. Else
  // the first snapshot would upload files that it could have shared.
  void AllowTidying();
  void PauseCompaction(bool paused);
  Status AwaitCompaction();
  Status CompactEverything();

  // Each does one piece of the work of a thread, and is false if there is none. A compaction takes
  // two steps, so that drains can come between its start and its end.
  bool StepDrain();
  bool StepCompaction();

  Status status() const;
  void Fail(const Status& failure);

  // Returns once no thread reads a generation any more.
  void Close();

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Submitted {
    std::shared_ptr<Generation> generation;
    std::weak_ptr<Ticket> ticket;
  };
  struct Compaction {
    Merge merge;
    Floors fired_since;
    std::vector<std::shared_ptr<const Table>> output;
    bool written = false;
  };

  bool CanDrain() const;
  bool CanCompact() const;
  void DrainOne(Lock& lock);
  void StartCompaction(Lock& lock, Merge merge);
  void FinishCompaction(Lock& lock);
  bool StepCompaction(Lock& lock);
  void Install(std::vector<TableRef> refs);
  void Plan();
  void Record(const Status& status);
  Status WaitUntil(Lock& lock, const std::stop_token& cancel, auto done);

  const LsmOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Status status_;
  std::shared_ptr<const TableSet> tables_;
  std::shared_ptr<const RowRules> rules_;  // Of the last drained generation.
  std::uint64_t last_sequence_ = 0;
  std::deque<Submitted> queue_;
  bool draining_ = false;
  std::optional<Merge> planned_;
  std::optional<Compaction> compaction_;
  std::size_t depth_ = 0;
  bool paused_ = false;
  bool tidying_allowed_;
  Counters counters_;

  std::atomic<std::uint32_t> drained_ = 0;
  std::atomic<std::uint64_t> index_bytes_ = 0;

  std::stop_source stop_;
  std::thread drainer_;
  std::thread compactor_;
};

}  // namespace weir
