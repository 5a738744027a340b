#include "runtime/memory_pool.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "weir/memory_budget.h"

namespace weir {
namespace {

constexpr std::size_t kMinimumShare = MemoryBudget::kMinimumShare;

// Even where no row comes back, memory makes for fewer and larger drains, and holds timers.
constexpr double kWorthOfPace = 1.0 / 16;
// Memory changes hands only for a clear gain, since each move evicts rows.
constexpr double kClearGain = 1.25;
constexpr double kGreatGain = 4;

// The rest is for the buffers of drains and compactions.
std::size_t Usable(std::size_t capacity) {
  return std::max(capacity - capacity / 8, kMinimumShare);
}

std::size_t Excess(std::size_t bytes, std::size_t limit) { return bytes - std::min(bytes, limit); }

}  // namespace

MemoryPool::MemoryPool(std::size_t capacity)
    : capacity_(capacity),
      usable_(std::min(Usable(capacity), SIZE_MAX / 16)),
      cache_(std::make_shared<BlockCache>(usable_ / 2)) {}

// A backend's fixed parts and its lists of files. Those of the first fit in what is kept back.
void MemoryPool::UpdateOverhead() {
  constexpr std::size_t kBytesOfABackend = 100 << 10;
  overhead_ = std::min(Excess(shares_.size(), 1) * kBytesOfABackend, usable_ / 8);
}

MemoryPool::Share::Share(MemoryPool& pool, Tenant& tenant)
    : pool_(pool), tenant_(tenant), appetite_(pool.usable_), last_heard_(pool.now_.load()) {
  const std::lock_guard lock(pool_.mutex_);
  pool_.shares_.push_back(this);
  pool_.UpdateOverhead();
}

MemoryPool::Share::~Share() {
  SetResident(0);
  {
    const std::lock_guard lock(pool_.mutex_);
    pool_.quotas_ -= quota_;
    std::erase(pool_.shares_, this);
    pool_.UpdateOverhead();
  }
  tenant_.gate().AwaitVisitor();  // One may have found the share before, and now finds us inside.
}

void MemoryPool::Share::SetResident(std::size_t bytes) {
  if (bytes != resident_) pool_.tenant_bytes_ += bytes - resident_.exchange(bytes);
}

double MemoryPool::Share::Gain() const {
  const auto quota = static_cast<double>(std::max(quota_.load(), kMinimumShare));
  return miss_gain_ + kWorthOfPace * pace_ / quota;
}

MemoryPool::Share::Grant MemoryPool::Share::Settle(const Activity& activity, std::size_t wanted) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  const std::uint64_t now = pool_.now_ += activity.work;
  // Time before its first work is no silence.
  appetite_.Record(activity, idle_from_ == 0 ? activity.work : now - last_heard_);
  last_heard_.store(now, kRelaxed);
  idle_from_.store(now + appetite_.patience(), kRelaxed);
  miss_gain_.store(appetite_.miss_gain(), kRelaxed);
  pace_.store(appetite_.pace(), kRelaxed);
  wanted_.store(std::max(wanted, kMinimumShare), kRelaxed);
  at_its_least_.store(false, kRelaxed);

  work_until_asking_ -= static_cast<std::int64_t>(activity.work);
  if (work_until_asking_ <= 0 && (wanted_ > quota_ || pool_.IsOverbooked())) {
    const bool satisfied = pool_.Rebalance(*this);
    const std::size_t pause = satisfied ? 0 : std::min(quota_ / 8, pool_.usable_ / 64);
    work_until_asking_ = static_cast<std::int64_t>(pause);
  }
  if (now >= pool_.next_collection_ && pool_.IsNearlyFull()) pool_.Collect(*this);

  // What it has been promised may still be on its way, so the pool may run a little over.
  const std::size_t others = Excess(pool_.tenant_bytes_ + pool_.BesideQuotas(), resident_);
  const std::size_t available = Excess(pool_.usable_ + pool_.usable_ / 16, others);
  const std::size_t promised = std::max(kMinimumShare, quota_.load());
  return {std::clamp(available, kMinimumShare, promised), promised};
}

// Returns whether the asker has all that it wants.
bool MemoryPool::Rebalance(Share& asker) {
  const std::lock_guard lock(mutex_);
  const std::size_t for_tenants = Excess(usable_, BesideQuotas());
  // It is the likeliest to have made the cache grow.
  Take(asker, Excess(quotas_, for_tenants));

  // More than it wants now, so that it need not come back soon.
  const std::size_t goal = asker.wanted_ + asker.wanted_ / 4;
  const auto lack = [&] { return Excess(quotas_ + Excess(goal, asker.quota_), for_tenants); };
  const std::uint64_t now = now_;
  std::vector<std::pair<double, Share*>> donors;
  for (Share* share : shares_) {
    if (share == &asker || share->at_its_least_) continue;
    const std::size_t needed = share->IsIdle(now) ? 0 : share->wanted_.load();
    Take(*share, std::min(lack(), Excess(share->quota_, needed)));
    if (share->quota_ > kMinimumShare) donors.emplace_back(share->Gain(), share);
  }

  // What others are using moves in small steps, as their gains show only after it has.
  const double gain = asker.Gain();
  const std::size_t step = std::min(asker.quota_ / 8 + kMinimumShare / 2, usable_ / 64);
  std::size_t taken = 0;
  std::ranges::stable_sort(donors, {}, &std::pair<double, Share*>::first);
  for (const auto& [loss, donor] : donors) {
    if (gain < kClearGain * loss) break;
    const std::size_t allowed = Excess(gain < kGreatGain * loss ? step : 4 * step, taken);
    taken += Take(*donor, std::min({Excess(lack(), goal - asker.wanted_), allowed,
                                    (donor->quota_ - kMinimumShare) / 4 + 1}));
  }

  const std::size_t granted = std::min(Excess(goal, asker.quota_), Excess(for_tenants, quotas_));
  asker.quota_ += granted;
  quotas_ += granted;
  if (asker.quota_ >= asker.wanted_) return true;
  AgeCache();
  return false;
}

std::size_t MemoryPool::Take(Share& donor, std::size_t bytes) {
  bytes = std::min(bytes, donor.quota_.load());
  donor.quota_ -= bytes;
  quotas_ -= bytes;
  if (donor.resident_ > donor.quota_ && next_collection_ == UINT64_MAX) next_collection_ = 0;
  return bytes;
}

// Indexes and filters keep their memory only while someone reads them.
void MemoryPool::AgeCache() {
  constexpr double kBudgetsOfWorkPerRound = 4;
  constexpr double kLeastPart = 1.0 / 16;
  const std::uint64_t now = now_;
  const double part = static_cast<double>(now - cache_aged_at_) / static_cast<double>(usable_) /
                      kBudgetsOfWorkPerRound;
  if (part < kLeastPart) return;
  cache_aged_at_ = now;
  cache_->Age(std::min(part, 1.0));
}

// Shrinks silent tenants that are above their quotas, only as far as the memory is needed now.
void MemoryPool::Collect(const Share& asker) {
  // Less would not pay for the barrier, and more would keep the asker or the donor waiting.
  const std::size_t portion = std::clamp(usable_ / 64, kMinimumShare, kHugePageBytes);
  // Any tenant that is at work reports more often than this.
  const std::uint64_t silence = std::min(usable_ / 32, 2 * kMinimumShare);

  std::unique_lock lock(mutex_);
  const std::uint64_t now = now_;
  next_collection_ = UINT64_MAX;
  std::uint64_t next = UINT64_MAX;
  // NOLINTNEXTLINE(modernize-loop-convert): the list may change while the lock is let go.
  for (std::size_t i = 0; i < shares_.size(); ++i) {
    Share& donor = *shares_[i];
    if (&donor == &asker || donor.at_its_least_ || donor.resident_ <= donor.quota_) continue;
    if (!IsNearlyFull()) {
      next = 0;
      break;
    }
    next = now + silence;
    if (donor.last_heard_ + silence > now) continue;
    Tenant& tenant = donor.tenant_;
    if (const Gate::Turn turn = tenant.gate().TryTurn()) {
      const std::size_t bytes = std::max(donor.quota_.load(), Excess(donor.resident_, portion));
      lock.unlock();
      tenant.gate().Visit(turn, [&] {
        if (!tenant.GiveBack(bytes)) donor.at_its_least_ = true;
      });
      if (!IsNearlyFull()) next = 0;
    }
    if (!lock) lock.lock();
  }
  next_collection_ = std::min(next, next_collection_.load());
}

void MemoryPool::CheckInvariants() const {
  const std::lock_guard lock(mutex_);
  std::size_t quotas = 0;
  std::size_t resident = 0;
  for (const Share* share : shares_) {
    quotas += share->quota_;
    resident += share->resident_;
  }
  WEIR_CHECK(quotas == quotas_ && quotas <= usable_ && resident == tenant_bytes_);
}

}  // namespace weir
