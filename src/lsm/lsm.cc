#include "lsm/lsm.h"

#include <algorithm>
#include <ctime>
#include <tuple>
#include <utility>

#include "base/check.h"
#include "base/error.h"
#include "lsm/compaction.h"
#include "lsm/drain.h"
#include "runtime/disk/patience.h"

namespace weir {
namespace {

// With this many runs, reads suffer enough to compact even straight after a restore.
constexpr std::size_t kUrgentDepth = 24;
// With this many, drains wait for compaction, and so in the end does the writer.
constexpr std::size_t kStallDepth = 48;
// A job that takes one snapshot in each run would else never lose its garbage.
constexpr std::uint32_t kMaxUntidyRestores = 2;
constexpr std::size_t kMergesForSpacePerFile = 4;
// With less, keeping the runs few would cost far more writes than it spares reads.
constexpr std::size_t kMinRoomForFilters = 128 << 10;

std::chrono::nanoseconds ThreadCpuTime() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

// Runs `work`, which returns a Status or a Result, without the lock. Adds its CPU time to `total`.
auto Unlocked(std::unique_lock<std::mutex>& lock, std::chrono::nanoseconds& total, auto work) {
  lock.unlock();
  const std::chrono::nanoseconds start = ThreadCpuTime();
  auto result = CatchOutOfMemory([&] { return work(); });
  lock.lock();
  total += ThreadCpuTime() - start;
  return result;
}

// What a merge writes cannot leave the disk before the next snapshot, and drains need room too. One
// that replaces only such files needs its room just for a moment.
std::shared_ptr<void> RoomFor(const Merge& merge, const TableSet& tables, LocalDisk& disk) {
  const bool pins_more = std::ranges::any_of(tables.refs(), [&](const TableRef& ref) {
    return disk.is_limited() && merge.Takes(ref) && ref.table->source()->has_confirmed_home();
  });
  return disk.Promise(merge.bytes_to_write, pins_more ? 0.5 : 0.75);
}

Status Cancelled(const char* message) {
  return CatchOutOfMemory([&] { return Status(StatusCode::kCancelled, message); });
}

}  // namespace

Lsm::Lsm(LsmOptions options, std::vector<TableRef> restored) : options_(std::move(options)) {
  if (options_.threads) tasks_.emplace(*options_.threads);
  version_.tables = std::make_shared<TableSet>();
  if (!restored.empty()) {
    counters_.untidy_restores = std::min(options_.untidy_restores, kMaxUntidyRestores) + 1;
  }
  const auto restore = [&](Version& first) {
    for (const TableRef& ref : restored) {
      first.last_sequence = std::max(first.last_sequence, ref.placement.sequence);
    }
    first.rules = std::make_shared<RowRules>();
    first.tidying_allowed = restored.empty() || counters_.untidy_restores > kMaxUntidyRestores;
    first.merges_for_space_left = kMergesForSpacePerFile * restored.size();
    SetFiles(first, std::move(restored));
  };
  Lock lock(mutex_);
  Install(lock, restore, [] {});
}

Lsm::~Lsm() { Close(); }

std::shared_ptr<const TableSet> Lsm::tables() const {
  const Lock lock(mutex_);
  return version_.tables;
}

LocalDisk& Lsm::disk() const { return options_.home.directory->patience().disk(); }

TableHome Lsm::HomeFor(const Version& version) const {
  TableHome home = options_.home;
  if (version.has_small_blocks) home.row_block_bytes /= 2;
  return home;
}

Lsm::Counters Lsm::counters() const {
  const Lock lock(mutex_);
  return counters_;
}

Status Lsm::status() const {
  if (!failed_.load(std::memory_order_relaxed)) return options_.home.directory->patience().status();
  const Lock lock(mutex_);
  return status_;
}

void Lsm::Fail(const Status& failure) {
  const Lock lock(mutex_);
  Record(failure);
}

void Lsm::Record(const Status& status) {
  if (status_.ok() && !status.ok()) {
    status_ = status;
    failed_ = true;
  }
  changed_.notify_all();
}

void Lsm::Close() {
  Lock lock(mutex_);
  Record(Cancelled("the backend is closed"));
  stop_.request_stop();
  const Status reason = status_;
  lock.unlock();
  options_.home.directory->Disconnect(reason);
  lock.lock();
  changed_.wait(lock, [&] { return !draining_ && !compacting_; });
  queue_.clear();
  compaction_.reset();
  lock.unlock();
  if (tasks_) tasks_->CancelAndWait();
  const std::scoped_lock both(install_mutex_, mutex_);
  options_.home.cache->Claim(0, version_.cache_claim);
  version_ = {};
}

// Tells the waiters and the pool of what can be done now.
void Lsm::Schedule() {
  changed_.notify_all();
  const auto post = [&](bool& posted, ThreadPool::Priority priority, auto step) {
    posted = true;
    Record(CatchOutOfMemory([&] {
      return tasks_->Post(priority, [this, &posted, step] {
        Lock lock(mutex_);
        posted = false;
        step(lock);
      });
    }));
  };
  if (tasks_ && !drain_posted_ && CanDrain()) {
    post(drain_posted_, ThreadPool::Priority::kUrgent, [this](Lock& lock) {
      if (CanDrain()) DrainOne(lock);
    });
  }
  if (tasks_ && !compaction_posted_ && CanCompact()) {
    post(compaction_posted_, ThreadPool::Priority::kPatient, [this](Lock& lock) {
      if (StepCompaction(lock) && compaction_) StepCompaction(lock);
    });
  }
}

Status Lsm::WaitUntil(Lock& lock, const std::stop_token& cancel, auto done) {
  // Work cannot be cancelled, so one who may have to leave does none that the pool could do.
  const auto helps = [&] {
    return !tasks_ || (!cancel.stop_possible() && options_.threads->has_backlog());
  };
  // A compaction is long, so it is taken on only if there is no drain to wait for.
  const auto can_help = [&] { return (CanDrain() || (!draining_ && CanCompact())) && helps(); };
  while (!done()) {
    WEIR_RETURN_IF_ERROR(status_);
    if (cancel.stop_requested()) return Cancelled("the snapshot was cancelled");
    if (!can_help()) {
      Schedule();  // It may have begun a compaction, which the pool is now to end.
      changed_.wait(lock, cancel, [&] { return done() || !status_.ok() || can_help(); });
    } else if (CanDrain()) {
      DrainOne(lock);
    } else {
      StepCompaction(lock);
    }
  }
  if (status_.ok()) Schedule();  // It may leave a compaction half done.
  return {};
}

void Lsm::Submit(Generation generation, std::weak_ptr<Ticket> ticket) {
  const Lock lock(mutex_);
  if (!status_.ok()) return;
  WEIR_CHECK(generation.number == drained() + (draining_ ? 1 : 0) + queue_.size() + 1);
  queue_.push_back({std::move(generation), std::move(ticket)});
  Schedule();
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
  const bool behind = version_.depth >= kStallDepth && !paused_ && (plan_is_due_ || compaction_);
  return status_.ok() && !queue_.empty() && !draining_ && !behind;
}

bool Lsm::StepDrain() {
  Lock lock(mutex_);
  if (!CanDrain()) return false;
  DrainOne(lock);
  return true;
}

void Lsm::DrainOne(Lock& lock) {
  Submitted next = std::move(queue_.front());
  queue_.pop_front();
  Generation& generation = next.generation;
  draining_ = true;
  const Result<Drained> drained =
      Unlocked(lock, counters_.drain_cpu_time,
               [&, older = version_.tables, home = HomeFor(version_)]() mutable {
                 Result<Drained> result =
                     Drain(generation, *std::exchange(older, nullptr), home, stop_.get_token());
                 generation.rows = generation.timers = nullptr;
                 return result;
               });
  Record(drained.status());

  const std::shared_ptr<Ticket> ticket = next.ticket.lock();
  const auto add_run = [&](Version& version) {
    std::vector<TableRef> refs = version.tables->refs();
    for (TableRef& ref : refs) {
      if (ref.info().family == Family::kTimers) ref.placement.floors.Raise(generation.floors);
    }
    ++version.last_sequence;
    for (const std::shared_ptr<const Table>& table : drained->tables) {
      refs.push_back({table, {.visible = options_.groups, .sequence = version.last_sequence}});
    }
    version.merges_for_space_left = kMergesForSpacePerFile * refs.size();
    version.outgrows_memory = generation.has_evicted;
    SetFiles(version, std::move(refs));
    version.rules = generation.rules;
    version.tidying_allowed |= ticket && ticket->is_snapshot;
  };
  bool published = false;
  Install(lock, add_run, [&] {
    if (compaction_) compaction_->fired_since.Raise(generation.floors);
    counters_.bytes_drained += drained->bytes;
    ++counters_.drains;
    counters_.raw_bytes_drained += drained->raw_bytes;
    if (ticket) ticket->tables = version_.tables;
    drained_.store(generation.number, std::memory_order_release);
    draining_ = false;
    published = true;
  });
  if (!published) draining_ = false;
  changed_.notify_all();
}

// The newest filters get the room in the cache, as look-ups ask them first and they are the
// smallest.
void Lsm::SetFiles(Version& version, std::vector<TableRef> refs) const {
  std::ranges::stable_sort(refs, std::greater(),
                           [](const TableRef& ref) { return ref.placement.sequence; });
  const auto part_of = [](const TableRef& ref, std::uint64_t bytes) {
    if (ref.info().family == Family::kTimers) return std::size_t{0};
    return static_cast<std::size_t>(ref.info().ShareOf(ref.placement.visible) *
                                    static_cast<double>(bytes));
  };
  std::size_t indexes = 0;
  std::size_t filters = 0;
  for (const TableRef& ref : refs) {
    indexes += part_of(ref, ref.info().IndexBytes());
    filters += part_of(ref, ref.info().FilterBytes());
  }
  const auto claim = [&](std::size_t bytes) {
    return options_.home.cache->Claim(bytes, std::exchange(version.cache_claim, bytes));
  };
  // A look-up reads and unpacks a whole block. Smaller ones compress less, and double the index.
  version.has_small_blocks =
      version.outgrows_memory && claim(2 * indexes + filters) == 2 * indexes + filters;
  if (version.has_small_blocks) indexes *= 2;
  const std::size_t room = claim(indexes + filters);
  version.room_for_filters =
      std::max({room - std::min(room, indexes), room / 4, kMinRoomForFilters});

  filters = 0;
  for (TableRef& ref : refs) {
    filters += part_of(ref, ref.info().FilterBytes());
    ref.filter_fits = ref.info().family == Family::kTimers || filters <= version.room_for_filters;
  }
  version.tables = std::make_shared<TableSet>(std::move(refs));
  version.depth = version.tables->depth(kUrgentDepth);
}

// Makes the next version without the lock, and publishes it with. It does nothing after
// a failure.
void Lsm::Install(Lock& lock, FunctionRef<void(Version&)> change, FunctionRef<void()> on_publish) {
  if (!status_.ok()) return;
  lock.unlock();
  const Status status = CatchOutOfMemory([&]() -> Status {
    Version next;  // It ends up as the old one, whose files are removed after both unlocks.
    const std::lock_guard installing(install_mutex_);
    WEIR_RETURN_IF_ERROR(this->status());
    next = version_;
    change(next);

    const Lock publishing(mutex_);
    std::swap(next, version_);
    plan_is_due_ = NeedsPlan(version_);
    // Nobody may see the new version with only half of what goes with it.
    Record(CatchOutOfMemory([&] {
      on_publish();
      return Status();
    }));
    Schedule();
    return {};
  });
  lock.lock();
  Record(status);
}

void Lsm::AllowTidying() {
  Lock lock(mutex_);
  if (version_.tidying_allowed) return;
  Install(lock, [](Version& version) { version.tidying_allowed = true; }, [] {});
}

void Lsm::PlanAgain() {
  const Lock lock(mutex_);
  if (!status_.ok() || !disk().is_limited()) return;
  plan_is_due_ = NeedsPlan(version_);
  Schedule();
}

bool Lsm::NeedsPlan(const Version& version) {
  return !version.tables->refs().empty() &&
         (version.tidying_allowed || version.depth >= kUrgentDepth);
}

void Lsm::PauseCompaction(bool paused) {
  Lock lock(mutex_);
  paused_ = paused;
  Schedule();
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
  if (WaitUntil(lock, {}, [&] { return !compaction_; }).ok() && status_.ok()) {
    compacting_ = true;
    const auto merges = Unlocked(lock, counters_.compaction_cpu_time,
                                 [this, version = version_]() -> Result<std::vector<Merge>> {
                                   WEIR_ASSIGN_OR_RETURN(const auto plan, Plan(version, true));
                                   return plan->Everything();
                                 });
    compacting_ = false;
    Record(merges.status());
    for (std::size_t i = 0; status_.ok() && i < merges->size(); ++i) {
      StartCompaction(lock, (*merges)[i]);
      FinishCompaction(lock);
    }
  }
  paused_ = was_paused;
  Schedule();
  return status_;
}

bool Lsm::CanCompact() const {
  return status_.ok() && !compacting_ && (compaction_ || (plan_is_due_ && !paused_));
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
    StartCompaction(lock, std::nullopt);
  }
  return true;
}

Result<std::unique_ptr<CompactionPlan>> Lsm::Plan(const Version& version, bool with_survey) {
  if (with_survey) WEIR_RETURN_IF_ERROR(survey_.Update(*version.tables, stop_.get_token()));
  return std::make_unique<CompactionPlan>(
      *version.tables, survey_, *version.rules, options_.groups,
      CompactionSizes{options_.slice_bytes, options_.home.max_file_bytes, version.room_for_filters,
                      disk().limit() / 16});
}

// Leaves `merge` empty if none is needed, or if the disk has no room for it.
Result<WrittenRun> Lsm::PlanAndWrite(const Version& version, std::optional<Merge>& merge) {
  WEIR_ASSIGN_OR_RETURN(const auto plan, Plan(version, version.tidying_allowed));
  std::shared_ptr<void> room;
  const auto consider = [&](std::optional<Merge> best) {
    if (best) room = RoomFor(*best, *version.tables, disk());
    if (room) merge = std::move(best);
  };
  // Garbage that goes first need not be merged, unless there is no time for that.
  const bool tidies = version.tidying_allowed && version.merges_for_space_left > 0;
  if (version.depth < kUrgentDepth && tidies) consider(plan->ForSpace());
  if (!merge) consider(plan->ForDepth());
  if (!merge && tidies) consider(plan->ForSpace());
  if (!merge) return WrittenRun();

  Result<WrittenRun> run = Write(version, *merge, DiskUse::kOptional);
  if (run.status().code() != StatusCode::kLimitExceeded) return run;
  merge.reset();  // Drains have taken its room, and may be waiting for more.
  return WrittenRun();
}

Result<WrittenRun> Lsm::Write(const Version& version, Merge& merge, DiskUse use) const {
  TableHome home = HomeFor(version);
  home.use = use;
  return WriteMerged(*version.tables, merge, *version.rules, home, stop_.get_token());
}

// Plans a merge unless it is given one, and writes it. `compaction_` stays empty if none is needed.
void Lsm::StartCompaction(Lock& lock, std::optional<Merge> merge) {
  compaction_.emplace();
  compacting_ = true;
  if (!merge) plan_is_due_ = false;
  const bool may_tidy = version_.tidying_allowed;
  auto output = Unlocked(
      lock, counters_.compaction_cpu_time, [&, held = version_]() mutable -> Result<WrittenRun> {
        const Version version = std::move(held);  // Its files are let go without the lock.
        if (merge) return Write(version, *merge, options_.home.use);
        Result<WrittenRun> run = PlanAndWrite(version, merge);
        if (!HasOvertaken(*version.tables, run.status())) return run;
        // A drain has dropped a file whose timers have all fired, and has made a new plan due.
        survey_ = {};
        merge.reset();
        return WrittenRun();
      });
  compacting_ = false;
  Record(output.status());
  if (output.ok() && merge) {
    compaction_->merge = *std::move(merge);
    compaction_->output = *std::move(output);
  } else {
    if (may_tidy) counters_.untidy_restores = 0;
    compaction_.reset();
    Schedule();
  }
}

void Lsm::FinishCompaction(Lock& lock) {
  if (!status_.ok()) return;
  compacting_ = true;
  // Others change `fired_since` only within an Install() of their own.
  const auto replace = [&](Version& version) {
    if (version.merges_for_space_left > 0) --version.merges_for_space_left;
    SetFiles(version, ReplaceMerged(*version.tables, compaction_->merge, compaction_->output,
                                    compaction_->fired_since));
  };
  Install(lock, replace, [&] {
    ++counters_.compactions;
    counters_.bytes_compacted += compaction_->output.bytes;
  });
  // Only now are the files that it replaces gone, which those who wait for it expect.
  compaction_.reset();
  compacting_ = false;
  Schedule();
}

void Lsm::CheckInvariants() const {
  const Lock lock(mutex_);
  if (!status_.ok()) return;
  WEIR_CHECK(version_.tables->RunsAreDisjoint());
  for (const TableRef& ref : version_.tables->refs()) {
    const Placement& placement = ref.placement;
    WEIR_CHECK(!placement.visible.empty() && placement.sequence <= version_.last_sequence);
    WEIR_CHECK(placement.visible.Intersect(options_.groups) == placement.visible);
  }
  // Work that can be done is never left without someone to do it.
  WEIR_CHECK(!tasks_ || drain_posted_ || !CanDrain());
}

}  // namespace weir
