#include "lsm/lsm.h"

#include <pthread.h>

#include <algorithm>
#include <ctime>
#include <tuple>
#include <utility>

#include "lsm/compaction.h"
#include "lsm/drain.h"

namespace weir {
namespace {

// With this many runs, reads suffer enough to compact even straight after a restore.
constexpr std::size_t kUrgentDepth = 24;
// With this many, drains wait for compaction, and so in the end does the writer.
constexpr std::size_t kStallDepth = 48;

std::chrono::nanoseconds ThreadCpuTime() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

// A batch thread gets its fair share, but does not take the core of the writer that wakes it.
void EnterBackground(const char* name) {
  const sched_param priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
  pthread_setname_np(pthread_self(), name);
}

// Runs `work` without the lock, and adds its CPU time to `total`.
auto Unlocked(std::unique_lock<std::mutex>& lock, std::chrono::nanoseconds& total,
              const auto& work) {
  lock.unlock();
  const std::chrono::nanoseconds start = ThreadCpuTime();
  auto result = work();
  lock.lock();
  total += ThreadCpuTime() - start;
  return result;
}

// Removing files takes a while, and readers want the lock.
void ReleaseUnlocked(std::unique_lock<std::mutex>& lock, std::shared_ptr<const TableSet> tables) {
  lock.unlock();
  tables.reset();
  lock.lock();
}

}  // namespace

Lsm::Lsm(LsmOptions options, std::vector<TableRef> restored)
    : options_(std::move(options)),
      rules_(std::make_shared<RowRules>()),
      tidying_allowed_(restored.empty()) {
  for (const TableRef& ref : restored) {
    last_sequence_ = std::max(last_sequence_, ref.placement.sequence);
  }
  const Lock lock(mutex_);
  Install(std::move(restored));
}

Lsm::~Lsm() { Close(); }

std::shared_ptr<const TableSet> Lsm::tables() const {
  const Lock lock(mutex_);
  return tables_;
}

Lsm::Counters Lsm::counters() const {
  const Lock lock(mutex_);
  return counters_;
}

Status Lsm::status() const {
  const Lock lock(mutex_);
  return status_;
}

void Lsm::Fail(const Status& failure) {
  const Lock lock(mutex_);
  Record(failure);
}

void Lsm::Record(const Status& status) {
  if (status_.ok()) status_ = status;
  changed_.notify_all();
}

void Lsm::Close() {
  Lock lock(mutex_);
  Record({StatusCode::kCancelled, "the backend is closed"});
  stop_.request_stop();
  changed_.wait(lock, [&] { return !draining_ && (!compaction_ || compaction_->written); });
  queue_.clear();
  compaction_.reset();
  tables_ = std::make_shared<TableSet>();
  lock.unlock();
  if (drainer_.joinable()) drainer_.join();
  if (compactor_.joinable()) compactor_.join();
}

Status Lsm::WaitUntil(Lock& lock, const std::stop_token& cancel, auto done) {
  while (!done()) {
    WEIR_RETURN_IF_ERROR(status_);
    if (cancel.stop_requested()) return {StatusCode::kCancelled, "the snapshot was cancelled"};
    if (!options_.threads && CanDrain()) {
      DrainOne(lock);
    } else if (options_.threads || !StepCompaction(lock)) {
      changed_.wait(lock, cancel, [&] {
        return done() || !status_.ok() || (!options_.threads && (CanDrain() || CanCompact()));
      });
    }
  }
  return {};
}

void Lsm::Submit(std::shared_ptr<Generation> generation, std::weak_ptr<Ticket> ticket) {
  const Lock lock(mutex_);
  if (!status_.ok()) return;
  queue_.push_back({std::move(generation), std::move(ticket)});
  if (options_.threads && !drainer_.joinable()) {
    drainer_ = std::thread([this] {
      EnterBackground("weir-drain");
      Lock own(mutex_);
      while (WaitUntil(own, {}, [&] { return CanDrain(); }).ok()) DrainOne(own);
    });
  }
  changed_.notify_all();
}

Status Lsm::AwaitDrained(std::uint32_t generation) {
  Lock lock(mutex_);
  return WaitUntil(lock, {}, [&] { return drained() >= generation; });
}

Result<std::shared_ptr<const TableSet>> Lsm::Await(const Ticket& ticket,
                                                   const std::stop_token& cancel) {
  Lock lock(mutex_);
  WEIR_RETURN_IF_ERROR(WaitUntil(lock, cancel, [&] { return ticket.tables != nullptr; }));
  return ticket.tables;
}

bool Lsm::CanDrain() const {
  const bool behind = depth_ >= kStallDepth && !paused_ && (planned_ || compaction_);
  return status_.ok() && !queue_.empty() && !draining_ && !behind;
}

bool Lsm::StepDrain() {
  Lock lock(mutex_);
  if (!CanDrain()) return false;
  DrainOne(lock);
  return true;
}

void Lsm::DrainOne(Lock& lock) {
  const Submitted next = std::move(queue_.front());
  queue_.pop_front();
  Generation& generation = *next.generation;
  draining_ = true;
  const Result<Drained> drained = Unlocked(lock, counters_.drain_cpu_time, [&] {
    Result<Drained> result = Drain(generation, options_.home, stop_.get_token());
    generation.entries.clear();
    generation.timers.clear();
    generation.write_through.reset();
    return result;
  });
  draining_ = false;
  Record(drained.status());
  if (!status_.ok()) return;

  std::vector<TableRef> refs = tables_->refs();
  for (TableRef& ref : refs) {
    if (ref.info().family == Family::kTimers) ref.placement.floors.Raise(generation.floors);
  }
  if (compaction_) compaction_->fired_since.Raise(generation.floors);
  ++last_sequence_;
  for (const std::shared_ptr<const Table>& table : drained->tables) {
    refs.push_back({table, {.visible = options_.groups, .sequence = last_sequence_}});
    counters_.bytes_drained += table->info().size;
  }
  ++counters_.drains;
  counters_.raw_bytes_drained += drained->raw_bytes;
  rules_ = generation.rules;
  const std::shared_ptr<Ticket> ticket = next.ticket.lock();
  if (ticket && ticket->is_snapshot) tidying_allowed_ = true;
  std::shared_ptr<const TableSet> before = tables_;
  Install(std::move(refs));
  if (ticket) ticket->tables = tables_;
  drained_.store(generation.number, std::memory_order_release);
  ReleaseUnlocked(lock, std::move(before));
}

void Lsm::Install(std::vector<TableRef> refs) {
  tables_ = std::make_shared<TableSet>(std::move(refs));
  index_bytes_.store(tables_->EstimateIndexBytes(), std::memory_order_relaxed);
  Plan();
}

void Lsm::Plan() {
  const CompactionPlan plan(*tables_, *rules_, options_.groups, options_.slice_bytes);
  depth_ = plan.depth();
  planned_ = tidying_allowed_ || depth_ >= kUrgentDepth ? plan.Next() : std::nullopt;
  if (planned_ && options_.threads && status_.ok() && !compactor_.joinable()) {
    compactor_ = std::thread([this] {
      EnterBackground("weir-compact");
      Lock own(mutex_);
      while (WaitUntil(own, {}, [&] { return CanCompact(); }).ok()) StepCompaction(own);
    });
  }
  changed_.notify_all();
}

void Lsm::AllowTidying() {
  const Lock lock(mutex_);
  if (!std::exchange(tidying_allowed_, true)) Plan();
}

void Lsm::PauseCompaction(bool paused) {
  Lock lock(mutex_);
  paused_ = paused;
  changed_.notify_all();
  if (paused) std::ignore = WaitUntil(lock, {}, [&] { return !compaction_; });
}

Status Lsm::AwaitCompaction() {
  Lock lock(mutex_);
  WEIR_RETURN_IF_ERROR(WaitUntil(lock, {}, [&] { return !compaction_ && !CanCompact(); }));
  return status_;
}

Status Lsm::CompactEverything() {
  Lock lock(mutex_);
  const bool was_paused = std::exchange(paused_, true);
  if (WaitUntil(lock, {}, [&] { return !compaction_; }).ok()) {
    const CompactionPlan plan(*tables_, *rules_, options_.groups, options_.slice_bytes);
    for (const Merge& merge : plan.Everything()) {
      StartCompaction(lock, merge);
      FinishCompaction(lock);
    }
  }
  paused_ = was_paused;
  changed_.notify_all();
  return status_;
}

bool Lsm::CanCompact() const {
  return status_.ok() && (compaction_ ? compaction_->written : planned_ && !paused_);
}

bool Lsm::StepCompaction() {
  Lock lock(mutex_);
  return StepCompaction(lock);
}

bool Lsm::StepCompaction(Lock& lock) {
  if (!CanCompact()) return false;
  if (compaction_) {
    FinishCompaction(lock);
  } else {
    StartCompaction(lock, *planned_);
  }
  return true;
}

void Lsm::StartCompaction(Lock& lock, Merge merge) {
  if (!status_.ok()) return;
  compaction_.emplace(Compaction{.merge = merge});
  auto output =
      Unlocked(lock, counters_.compaction_cpu_time, [&, tables = tables_, rules = rules_] {
        return WriteMerged(*tables, merge, *rules, options_.home, stop_.get_token());
      });
  compaction_->written = true;
  Record(output.status());
  if (output.ok()) compaction_->output = *std::move(output);
}

void Lsm::FinishCompaction(Lock& lock) {
  if (!status_.ok()) return;
  const Compaction done = *std::exchange(compaction_, std::nullopt);
  ++counters_.compactions;
  for (const std::shared_ptr<const Table>& table : done.output) {
    counters_.bytes_compacted += table->info().size;
  }
  std::shared_ptr<const TableSet> before = tables_;
  Install(ReplaceMerged(*before, done.merge, done.output, done.fired_since));
  ReleaseUnlocked(lock, std::move(before));
}

}  // namespace weir
