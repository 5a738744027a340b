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
#include <vector>

#include "lsm/compaction_plan.h"
#include "lsm/generation.h"
#include "lsm/run_writer.h"
#include "runtime/thread_pool.h"

namespace weir {

class LocalDisk;

struct LsmOptions {
  TableHome home;
  KeyGroupRange groups;
  // How often the restored files had been restored since compaction last caught up with them.
  std::uint32_t untidy_restores = 0;
  std::uint64_t slice_bytes = CompactionSizes().slice_bytes;
  // If null, work is done only by the Step calls, and by whoever has to wait for it.
  std::shared_ptr<ThreadPool> threads;
};

// The files as they are right after one generation is drained.
struct Ticket {
  bool is_snapshot = false;
  std::shared_ptr<const TableSet> tables;  // Read it through Lsm::Await().
};

// An instance's files, and the work of draining into them and compacting them, one drain and one
// compaction at a time. The first failure of either stops both for good. Thread-safe.
//
// Whoever has to wait for work that no thread is free for does it, so no instance waits for
// another.
class Lsm {
 public:
  struct Counters {
    std::uint64_t drains = 0;
    std::uint64_t compactions = 0;
    std::uint64_t raw_bytes_drained = 0;
    std::uint64_t bytes_drained = 0;
    std::uint64_t bytes_compacted = 0;
    std::uint32_t untidy_restores = 0;  // As in LsmOptions, this one included.
    std::chrono::nanoseconds drain_cpu_time{0};
    std::chrono::nanoseconds compaction_cpu_time{0};
  };

  Lsm(LsmOptions options, std::vector<TableRef> restored);
  ~Lsm();

  // Holds at least the generations up to any drained() that was read before. Null once closed.
  std::shared_ptr<const TableSet> tables() const;
  // Whether a read of these may have failed only since they are no longer the current ones: the
  // host deletes a stored file once a newer snapshot lacks it. The reader then starts again.
  bool HasOvertaken(const TableSet& read, const Status& failure) const {
    return failure.code() == StatusCode::kNotFound && tables().get() != &read;
  }
  std::uint32_t drained() const { return drained_.load(std::memory_order_acquire); }
  Counters counters() const;
  KeyGroupRange groups() const { return options_.groups; }
  const TableHome& home() const { return options_.home; }
  bool has_threads() const { return options_.threads != nullptr; }

  // Generations are drained in the order in which they come.
  void Submit(Generation generation, std::weak_ptr<Ticket> ticket = {});
  Status AwaitDrained(std::uint32_t generation);
  Result<std::shared_ptr<const TableSet>> Await(const Ticket& ticket,
                                                const std::stop_token& cancel = {});

  // After a restore, only urgent compaction runs until this is called or a snapshot is cut. Else
  // the first snapshot would upload files that it could have shared. That does not hold for files
  // that have waited in vain through several restores.
  void AllowTidying();
  // Call it when the disk has gained room.
  void PlanAgain();
  void PauseCompaction(bool paused);
  Status AwaitCompaction();
  Status CompactEverything();

  // Each does one piece of the work of a thread, and is false if there is none. A compaction takes
  // two steps, so that drains can come between its start and its end.
  bool StepDrain();
  bool StepCompaction();

  // It takes no lock unless there is a failure.
  Status status() const;
  void Fail(const Status& failure);

  // Returns once no thread reads a generation any more.
  void Close();

  void CheckInvariants() const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Submitted {
    Generation generation;
    std::weak_ptr<Ticket> ticket;
  };
  struct Compaction {
    Merge merge;
    Floors fired_since;
    WrittenRun output;
  };

  // A list of files, and what goes with it.
  struct Version {
    std::shared_ptr<const TableSet> tables;
    std::shared_ptr<const RowRules> rules;  // Of the last drained generation.
    std::uint64_t last_sequence = 0;
    bool tidying_allowed = false;
    // Until the next drain. Waste is an estimate, and a wrong one must not keep it busy for ever.
    std::size_t merges_for_space_left = 0;
    std::size_t depth = 0;
    std::size_t cache_claim = 0;
    std::size_t room_for_filters = 0;
    bool outgrows_memory = false;  // As of the last drained generation.
    bool has_small_blocks = false;
  };

  LocalDisk& disk() const;
  TableHome HomeFor(const Version& version) const;
  static bool NeedsPlan(const Version& version);
  bool CanDrain() const;
  bool CanCompact() const;
  void DrainOne(Lock& lock);
  Result<std::unique_ptr<CompactionPlan>> Plan(const Version& version, bool with_survey);
  Result<WrittenRun> PlanAndWrite(const Version& version, std::optional<Merge>& merge);
  Result<WrittenRun> Write(const Version& version, Merge& merge, DiskUse use) const;
  void StartCompaction(Lock& lock, std::optional<Merge> merge);
  void FinishCompaction(Lock& lock);
  bool StepCompaction(Lock& lock);
  void Install(Lock& lock, FunctionRef<void(Version&)> change, FunctionRef<void()> on_publish);
  void SetFiles(Version& version, std::vector<TableRef> refs) const;
  void Record(const Status& status);
  void Schedule();
  Status WaitUntil(Lock& lock, const std::stop_token& cancel, auto done);

  const LsmOptions options_;

  // Held while the next version is made, which takes long with many files. The writer
  // needs only `mutex_`, which comes second. A change of `version_` needs both.
  std::mutex install_mutex_;
  Version version_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Status status_;
  std::deque<Submitted> queue_;
  std::optional<Compaction> compaction_;
  bool draining_ = false;
  bool compacting_ = false;  // Someone is in a step of `compaction_`, and may use `survey_`.
  bool plan_is_due_ = false;
  bool drain_posted_ = false;
  bool compaction_posted_ = false;
  bool paused_ = false;
  Counters counters_;

  Survey survey_;

  std::atomic<std::uint32_t> drained_ = 0;
  std::atomic<bool> failed_ = false;

  std::stop_source stop_;
  std::optional<ThreadPool::Group> tasks_;
};

}  // namespace weir
