#include "runtime/disk/local_disk.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/check.h"
#include "base/error.h"
#include "weir/disk_budget.h"

namespace weir {
namespace {

using Standing = LocalDisk::Tenant::Standing;
using Want = LocalDisk::Tenant::Want;

constexpr std::size_t kTransferThreads = 40;
// Enough to fill a link. The other threads are for reads that someone waits for.
constexpr std::size_t kMaxFetches = 8;
// The store delivers about this much in the time that it takes to answer at all.
constexpr std::uint64_t kBytesWorthAMiss = 1 << 20;
constexpr std::uint64_t kMinMisses = 8;
constexpr std::uint64_t kRememberedReadsPerFile = 256;
constexpr std::size_t kFilesPerChoice = 32;

// Of what it wants.
std::uint64_t MissingOf(const Standing& file) {
  return file.want == Want::kTail ? file.tail : file.size - std::min(file.size, file.charged);
}

double ReadsPerByte(const Standing& file, std::uint64_t bytes) {
  return static_cast<double>(file.reads) / static_cast<double>(bytes + 1);
}

}  // namespace

LocalDisk::LocalDisk(std::uint64_t limit) : limit_(limit), transfers_(kTransferThreads) {
  fetching_.reserve(kMaxFetches);
}

std::uint64_t LocalDisk::used() const {
  const std::lock_guard lock(mutex_);
  return used_;
}

std::uint64_t LocalDisk::pinned() const {
  const std::lock_guard lock(mutex_);
  return Pinned();
}

std::uint64_t LocalDisk::Pinned() const {
  std::uint64_t bytes = used_;
  for (const Tenant* tenant : tenants_) {
    if (const Standing file = tenant->standing(); file.may_leave) bytes -= file.charged;
  }
  return bytes;
}

bool LocalDisk::Charge(std::uint64_t bytes, DiskUse use, Deadlines::Clock::time_point deadline,
                       const std::stop_token& cancel) {
  const std::uint64_t ceiling = use == DiskUse::kSnapshot ? limit_ : limit_ - limit_ / 16;
  if (bytes > ceiling) return false;
  std::unique_lock lock(mutex_);
  const auto fits = [&] { return used_ <= ceiling - bytes; };
  while (changed_.wait_until(lock, cancel, deadline, [&] { return fits() || FindColdest(); })) {
    if (fits()) {
      used_ += bytes;
      return true;
    }
    std::shared_ptr<void> leaving = to_evict_.back()->Leave();
    to_evict_.pop_back();
    lock.unlock();
    leaving.reset();
    lock.lock();
  }
  return false;
}

void LocalDisk::Refund(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  WEIR_CHECK(bytes <= used_);
  used_ -= bytes;
  changed_.notify_all();
}

std::shared_ptr<void> LocalDisk::Promise(double bytes, double part_of_limit) {
  std::unique_lock lock(mutex_);
  const double taken = is_limited() ? static_cast<double>(Pinned()) + promised_ : 0;
  if (taken + bytes > part_of_limit * static_cast<double>(limit_)) return nullptr;
  promised_ += bytes;
  lock.unlock();
  return std::shared_ptr<LocalDisk>(this, [bytes](LocalDisk* disk) {
    const std::lock_guard ending(disk->mutex_);
    disk->promised_ -= bytes;
  });
}

void LocalDisk::Add(Tenant& tenant) {
  const std::lock_guard lock(mutex_);
  tenants_.push_back(&tenant);
}

void LocalDisk::Remove(Tenant& tenant) {
  const std::lock_guard lock(mutex_);
  for (auto* list : {&tenants_, &to_fetch_, &to_evict_}) std::erase(*list, &tenant);
  if (std::erase(fetching_, &tenant) > 0) Schedule();
}

void LocalDisk::FetchEnded(Tenant& tenant) {
  const std::lock_guard lock(mutex_);
  if (const auto one = std::ranges::find(fetching_, &tenant); one != fetching_.end()) {
    fetching_.erase(one);
  }
  changed_.notify_all();
  Schedule();
}

void LocalDisk::WakeWaiters() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

void LocalDisk::Reconsider() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
  to_fetch_.clear();
  Schedule();
}

bool LocalDisk::Step(const void* stepper) {
  std::unique_lock lock(mutex_);
  const std::vector<Tenant*> plan = PlanFetches(stepper);
  const auto fetch = plan.empty() ? std::nullopt : Start(*plan.back());
  lock.unlock();
  if (fetch) (*fetch)();
  return fetch.has_value();
}

std::vector<LocalDisk::Seen> LocalDisk::LookAtAll() const {
  std::vector<Seen> all;
  all.reserve(tenants_.size());
  for (Tenant* tenant : tenants_) all.push_back({tenant, tenant->standing()});
  return all;
}

// False if no file may leave. Reads are forgotten here, as that matters only while files do leave.
bool LocalDisk::FindColdest() {
  if (!to_evict_.empty()) return true;
  std::vector<Seen> all = LookAtAll();
  std::uint64_t reads = 0;
  for (const Seen& seen : all) reads += seen.file.reads;
  for (; reads > kRememberedReadsPerFile * all.size(); reads /= 2) {
    for (Tenant* tenant : tenants_) tenant->ForgetHalfOfTheReads();
  }
  std::erase_if(all,
                [](const Seen& seen) { return !seen.file.may_leave || seen.file.charged == 0; });
  std::ranges::stable_sort(
      all, {}, [](const Seen& seen) { return ReadsPerByte(seen.file, seen.file.charged); });
  all.resize((all.size() + kFilesPerChoice - 1) / kFilesPerChoice);
  for (const Seen& seen : std::views::reverse(all)) to_evict_.push_back(seen.tenant);
  return !to_evict_.empty();
}

// Tails go first, as no row of a file can be found without its tail. A whole file comes if there is
// room, or if it is the busiest whose misses have cost as much as fetching it would, and files that
// are read less than half as much can make that room.
std::vector<LocalDisk::Tenant*> LocalDisk::PlanFetches(const void* stepper) const {
  const std::vector<Seen> all = LookAtAll();
  std::vector<Seen> wanting;
  std::ranges::copy_if(all, std::back_inserter(wanting), [&](const Seen& seen) {
    return seen.file.want != Want::kNothing && seen.file.stepper == stepper;
  });
  std::ranges::stable_sort(wanting, std::greater(), [](const Seen& seen) {
    return std::tuple(seen.file.want == Want::kTail, ReadsPerByte(seen.file, seen.file.size),
                      seen.file.charged);
  });
  const auto much_colder_than = [&](const Standing& file) {
    std::uint64_t bytes = 0;
    for (const auto& [tenant, other] : all) {
      const bool colder = 2 * ReadsPerByte(other, other.charged) < ReadsPerByte(file, file.size);
      bytes += colder && other.may_leave ? other.charged : 0;
    }
    return bytes;
  };

  std::uint64_t taken = used_;
  for (const Tenant* tenant : fetching_) taken += MissingOf(tenant->standing());
  const std::uint64_t enough = limit_ - limit_ / 8;
  bool may_displace = fetching_.empty();
  std::vector<Tenant*> plan;
  for (const auto& [tenant, file] : wanting) {
    const std::uint64_t room = enough - std::min(enough, taken);
    const std::uint64_t missing = MissingOf(file);
    const bool has_earned_it = file.misses >= kMinMisses + missing / kBytesWorthAMiss;
    if (missing <= room || (has_earned_it && std::exchange(may_displace, false) &&
                            missing <= room + much_colder_than(file))) {
      plan.push_back(tenant);
      taken += missing;
    }
    if (plan.size() > kMaxFetches + all.size() / kFilesPerChoice) break;
  }
  std::ranges::reverse(plan);
  return plan;
}

std::optional<std::function<void()>> LocalDisk::Start(Tenant& tenant) {
  fetching_.push_back(&tenant);
  std::optional<std::function<void()>> fetch = tenant.StartFetch();
  if (!fetch) fetching_.pop_back();
  return fetch;
}

void LocalDisk::Schedule() {
  // Without memory for a plan, files still come as they are read, and with the next call.
  std::ignore = CatchOutOfMemory([&] {
    for (bool has_planned = false; fetching_.size() < kMaxFetches;) {
      if (to_fetch_.empty() && !std::exchange(has_planned, true)) to_fetch_ = PlanFetches(nullptr);
      if (to_fetch_.empty()) break;
      Tenant& next = *to_fetch_.back();
      const Standing file = next.standing();
      // Stripes that start together would each make room for all of the file.
      const bool takes_more = file.want == Want::kRest && (!is_limited() || MissingOf(file) == 0);
      if (file.want == Want::kNothing || !Start(next) || !takes_more) to_fetch_.pop_back();
    }
    return Status();
  });
}

DiskBudget::DiskBudget(std::uint64_t bytes) : disk_(std::make_shared<LocalDisk>(bytes)) {}

std::uint64_t DiskBudget::capacity() const { return disk_->limit(); }

std::uint64_t DiskBudget::used() const { return disk_->used(); }

std::uint64_t DiskBudget::pinned() const { return disk_->pinned(); }

}  // namespace weir
