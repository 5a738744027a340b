// How a storage stays within its share of the budget.

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "hot/storage.h"

namespace weir {

Storage::Usage Storage::usage() const {
  const Annex::Usage annex = annex_.usage();
  const std::size_t beside_arena = hot_->other_bytes() + trail_.bytes() + annex.clean +
                                   annex.frozen + annex.dirty + annex.buffers;
  return {.resident = hot_->arena().resident() + beside_arena,
          .used = hot_->arena().used() + beside_arena,
          .dirty = hot_->dirty_bytes() + annex.dirty,
          .frozen = hot_->frozen_bytes() + annex.frozen,
          .annex = annex};
}

// Runs once in a few hundred operations, and in small portions, so that no single write waits long.
Status Storage::Maintain() {
  constexpr std::size_t kMaxCredit = 32 << 10;
  constexpr std::size_t kCreditWhileRetiring = 2 << 10;
  if (Status status = lsm_->status(); !status.ok()) return Fail(status);
  hot_->EndLoan();
  NoticeDrains();
  const std::size_t max_credit = hot_->RetireSome() ? kCreditWhileRetiring : kMaxCredit;

  const auto work = static_cast<std::uint64_t>(last_credit_ - credit_);
  DropExpired(work);
  const Usage now = usage();
  share_->SetResident(now.resident);
  // With half as much again, it would drain only for snapshots.
  const auto [granted, promised] =
      share_->Settle(hot_->Report(work), now.used + now.used / 2 + kMaxCredit);
  // Timer queues need a few timers of each group in memory, however small the budget is.
  limit_ = std::min(std::max(granted, 2 * now.annex.buffers), HotTable::kMaxBytes);
  scale_ = std::max(promised, share_->due());
  hot_->SetScale(scale_);
  annex_.SetScale(scale_);
  credit_ = last_credit_ = static_cast<std::int64_t>(std::min(max_credit, limit_ / 32));

  // Draining starts before memory is full, so that it is done by then.
  const std::size_t room = Arena::RoomWithin(std::clamp(promised, limit_, HotTable::kMaxBytes));
  if (now.used > room - room / 4 && now.dirty > room / 3) Submit({});
  KeepRoomForPeaks(now, work);
  if (now.used <= Arena::RoomWithin(limit_) && now.resident <= limit_) return {};
  WEIR_RETURN_IF_ERROR(Shrink());
  share_->SetResident(usage().resident);
  return {};
}

void Storage::DropExpired(std::uint64_t work) {
  constexpr std::uint64_t kBytesPerWork = 8;
  constexpr std::uint64_t kMaxBytes = 256 << 10;
  const std::size_t used = hot_->arena().used();
  if (!expiry_.is_running() && !expiry_.IsDue(work, used)) return;
  const std::shared_ptr<const RowRules> rules = rules_();
  if (!expiry_.is_running()) expiry_.Begin(rules->cutoffs, used);
  if (!expiry_.is_running()) return;
  const auto [visited, expired] =
      hot_->DropExpired(*rules, std::min(kBytesPerWork * work, kMaxBytes),
                        [this](std::string_view key) { return MayBeOnDisk(key); });
  expiry_.Advance(visited, expired);
}

// What is beside the arena comes and goes with each drain. If rows took its place in between, they
// would have to be moved together again each time.
void Storage::KeepRoomForPeaks(const Usage& now, std::uint64_t work) {
  constexpr double kLimitsOfWorkToForget = 32;
  const std::size_t rows = hot_->arena().used();
  const double forgotten =
      static_cast<double>(work) / static_cast<double>(limit_) / kLimitsOfWorkToForget;
  peak_beside_arena_ =
      std::max(static_cast<double>(now.used - rows), peak_beside_arena_ * (1 - forgotten));

  const std::size_t room = Arena::RoomWithin(limit_);
  const std::size_t at_peak =
      rows + std::min(static_cast<std::size_t>(peak_beside_arena_), room / 2);
  // Only where clean rows abound, as a sweep that finds none is dear.
  if (at_peak > room && rows > hot_->dirty_bytes() + hot_->frozen_bytes() + room / 4) {
    std::ignore = hot_->Evict(std::min<std::size_t>(at_peak - room, 2 * work));
  }
}

Status Storage::Shrink() {
  const std::size_t room = Arena::RoomWithin(limit_);
  for (Usage now = usage(); now.used > room || now.resident > limit_; now = usage()) {
    if (FreeSome(now)) continue;
    if (now.used <= room) {
      // Frozen rows are in the way of moves. A little too much is better than a wait.
      if (now.frozen == 0 || now.resident <= limit_ + limit_ / 16) break;
    } else if (now.frozen == 0) {
      if (now.dirty == 0) break;
      Submit({});
    }
    WEIR_RETURN_IF_ERROR(Stall());
  }
  return {};
}

// When little is clean, a sweep would mostly meet what it cannot take.
bool Storage::IsWorthASweep(const Usage& now) const {
  return now.dirty + now.frozen <= Arena::RoomWithin(limit_) / 4 * 3;
}

// One step towards the limit, or false if the next needs a drain or there is none.
bool Storage::FreeSome(const Usage& now) {
  if (hot_->RetireSome()) return true;
  const std::size_t room = Arena::RoomWithin(limit_);
  if (now.used > room) {
    // Timers come back cheaply, but only all at once, so they go when they are many.
    if (now.annex.clean > limit_ / 4) {
      annex_.Evict();
      return true;
    }
    // What the rows did not yield, the index may now.
    if (IsWorthASweep(now) && (hot_->Evict(now.used - room) || hot_->RetireSome())) return true;
  }

  const Arena& arena = hot_->arena();
  if (now.resident <= limit_ || arena.resident() - arena.used() <= (limit_ - room) / 2)
    return false;
  if (now.frozen > 0 && vacating_blocked_at_ == hot_->drained_number()) return false;
  if (hot_->Vacate()) return true;
  vacating_blocked_at_ = hot_->drained_number();
  return false;
}

Status Storage::Stall() {
  const auto start = std::chrono::steady_clock::now();
  const Status status = lsm_->AwaitDrained(hot_->drained_number() + 1);
  ++metrics_.stalls;
  metrics_.stall_time += std::chrono::steady_clock::now() - start;
  if (!status.ok()) return Fail(status);
  NoticeDrains();
  return {};
}

bool Storage::GiveBack(std::size_t bytes) {
  if (!status_.ok() || !lsm_->status().ok()) return false;
  bool may_give_more = false;
  const Status status = CatchOutOfMemory([&] {
    // Its next call asks for memory anew.
    last_credit_ -= std::exchange(credit_, 0);
    limit_ = bytes;
    trail_ = {};
    NoticeDrains();
    hot_->SetScale(bytes);
    annex_.SetScale(bytes);
    if (2 * annex_.usage().buffers > bytes) annex_.Evict();
    Usage now = usage();
    while (now.resident > bytes && FreeSome(now)) now = usage();
    // An idle backend gets no other chance to shrink its index.
    for (bool more = true; more;) more = hot_->RetireSome();
    now = usage();
    if (now.resident > bytes && now.dirty > 0) Submit({});
    share_->SetResident(now.resident);
    may_give_more = now.resident <= bytes || now.dirty + now.frozen > 0;
    return Status();
  });
  if (!status.ok()) std::ignore = Fail(status);
  return may_give_more;
}

}  // namespace weir
