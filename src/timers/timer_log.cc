#include "timers/timer_log.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

using ChangeKind = TimerChange::Kind;
using Head = TimerHeap::Head;

// The unsorted changes and their heads should fit the processor's cache. A queue starts smaller.
constexpr std::size_t kMinFreshBytes = 512;
constexpr std::size_t kMaxFreshBytes = 32 << 10;
// Merging removes repeats and cancelled timers, and keeps the heap low. The writer waits for it.
constexpr std::size_t kMergeWidth = 16;
constexpr std::size_t kMaxMergeBytes = 4 << 20;
constexpr std::size_t kMaxCleanStretches = 1024;

void ForEachNeeded(std::vector<Head> heads, std::int64_t latest_older, auto visit) {
  for (TimerHeap heap(std::move(heads)); !heap.empty(); heap.NextTimer()) {
    if (!heap.top().change.IsNeedless(latest_older)) visit(heap.top().change);
  }
}

std::size_t BytesLeft(const std::vector<Head>& heads) {
  std::size_t bytes = 0;
  for (const Head& head : heads) bytes += head.end - head.change.bytes().data();
  return bytes;
}

}  // namespace

void FrozenTimers::ForEach(FunctionRef<void(TimerChange)> visit) const {
  ForEachNeeded(heads, latest_older, visit);
}

std::size_t FrozenTimers::bytes() const { return BytesLeft(heads); }

TimerLog::TimerLog(StateId queue, std::optional<std::int64_t> latest_stored)
    : queue_(queue),
      max_fresh_bytes_(kMinFreshBytes),
      latest_(latest_stored.value_or(INT64_MIN)),
      latest_before_generation_(latest_),
      latest_before_fresh_(latest_) {
  if (latest_stored) RemindOfAllGroups(std::string(kTimeBytes + kGroupBytes, '\0'));
}

void TimerLog::SetScale(std::size_t bytes) {
  max_fresh_bytes_ = std::clamp(bytes / 256, kMinFreshBytes, kMaxFreshBytes);
}

void TimerLog::RemindOfAllGroups(std::string_view from) {
  start_reminder_.clear();
  TimerChange::Append(ChangeKind::kReadAllGroups, from, start_reminder_);
  heap_.Push(start_reminder_, kStoredAge);
}

TimerChange TimerLog::Add(ChangeKind kind, const TimerRef& timer) {
  const auto& [queue, time, group, sized_key, name_space, hash] = timer;
  const std::size_t key_size = kTimeBytes + kGroupBytes + sized_key.size() + name_space.size();
  const std::size_t size = TimerChange::kHeaderBytes + key_size;
  if (fresh_size_ + size > fresh_.size()) [[unlikely]] {
    Seal();
    while (MergeNewest()) CountBytes();
    fresh_.resize(std::max(size, std::clamp(2 * fresh_.size(), kMinFreshBytes, max_fresh_bytes_)));
    fresh_.shrink_to_fit();
  }
  char* const change = &fresh_[fresh_size_];
  char* const key = change + TimerChange::kHeaderBytes;
  fresh_size_ += size;
  TimerChange::StoreHeader(kind, key_size, change);
  StoreTime(time, key);
  StoreBigEndian(static_cast<std::uint16_t>(group), key + kTimeBytes);
  MoveBytes(sized_key, key + kTimeBytes + kGroupBytes);
  MoveBytes(name_space, key + key_size - name_space.size());

  if (kind == ChangeKind::kRegister) latest_ = std::max(latest_, time);
  heap_.Push({change, size}, next_age_++);
  return TimerChange(change);
}

const TimerChange* TimerLog::First(std::int64_t latest) {
  while (!heap_.empty() && TimeOfOrderKey(heap_.top().change.key()) <= latest) {
    if (heap_.top().change.kind() != ChangeKind::kDelete) return &heap_.top().change;
    RemoveFirst();
  }
  return nullptr;
}

void TimerLog::RemoveFirst() {
  const TimerChange first = heap_.top().change;
  if (first.is_reminder()) return heap_.Next();
  if (first.key() > last_removed_) last_removed_ = first.key();
  if (first.kind() == ChangeKind::kRegister) {
    latest_removed_ = std::max(latest_removed_, TimeOfOrderKey(first.key()));
  }
  heap_.NextTimer();
}

void TimerLog::Preview(std::size_t count, FunctionRef<void(std::string_view)> visit) const {
  constexpr std::size_t kMaxChangesPerTimer = 16;
  std::size_t changes_left = count * kMaxChangesPerTimer;
  std::string_view last;
  heap_.Preview([&](TimerChange change) {
    if (count == 0 || changes_left-- == 0 || change.is_reminder()) return false;
    if (std::exchange(last, change.key()) != change.key() &&
        change.kind() == ChangeKind::kRegister) {
      visit(change.key());
      --count;
    }
    return true;
  });
}

void TimerLog::AddStored(KeyGroup group, BulkString stretch) {
  BulkString& slot = stored_[group];
  stored_bytes_ += stretch.size() - slot.size();
  slot.swap(stretch);
  if (!slot.empty()) heap_.Push(slot, kStoredAge);
}

void TimerLog::Clear() {
  heap_ = TimerHeap();
  stored_.clear();
  stored_bytes_ = 0;
  Seal();
  last_removed_.clear();
  AppendTime(INT64_MAX, last_removed_);
  AppendBigEndian(static_cast<std::uint16_t>(kMaxKeyGroups), last_removed_);
  AppendSized({}, last_removed_);
}

// Sorts the fresh changes into a stretch.
void TimerLog::Seal() {
  std::vector<Head> heads = heap_.Extract(fresh_age_, next_age_);
  std::sort(heads.begin(), heads.end());
  BulkString bytes;
  bytes.reserve(BytesLeft(heads));
  for (std::size_t i = 0; i < heads.size(); ++i) {
    const TimerChange change = heads[i].change;
    const bool outdated = i > 0 && heads[i].HasKeyOf(heads[i - 1]);
    if (!outdated && !change.IsNeedless(latest_before_fresh_)) bytes += change.bytes();
  }
  AddStretch(std::move(bytes), {.age = fresh_age_, .latest_older = latest_before_fresh_});
  fresh_size_ = 0;
  fresh_age_ = ++next_age_;
  latest_before_fresh_ = latest_;
  DropFinishedStretches();
  CountBytes();
}

bool TimerLog::MergeNewest() {
  if (stretches_.size() < kMergeWidth) return false;
  const auto first = stretches_.end() - kMergeWidth;
  std::size_t total = 0;
  for (auto stretch = first; stretch != stretches_.end(); ++stretch)
    total += stretch->bytes->size();
  if (first->generation != 0 || first->merges != stretches_.back().merges ||
      total > kMaxMergeBytes) {
    return false;
  }

  std::vector<Head> heads = heap_.Extract(first->age, next_age_);
  BulkString bytes;
  bytes.reserve(BytesLeft(heads));
  ForEachNeeded(std::move(heads), first->latest_older,
                [&](TimerChange change) { bytes += change.bytes(); });
  const Stretch merged = {
      .age = first->age, .latest_older = first->latest_older, .merges = first->merges + 1};
  stretches_.erase(first, stretches_.end());
  AddStretch(std::move(bytes), merged);
  return true;
}

void TimerLog::AddStretch(BulkString bytes, Stretch stretch) {
  if (bytes.empty()) return;
  bytes.shrink_to_fit();
  stretch.bytes = std::make_shared<const BulkString>(std::move(bytes));
  heap_.Push(*stretch.bytes, stretch.age);
  stretches_.push_back(std::move(stretch));
}

void TimerLog::DropFinishedStretches() {
  const auto is_stretch = [&](const Head& head) {
    return head.age != kStoredAge && head.age < fresh_age_;
  };
  if (std::cmp_equal(std::ranges::count_if(heap_.heads(), is_stretch), stretches_.size())) return;
  std::vector<std::uint64_t> ages;
  for (const Head& head : heap_.heads()) ages.push_back(head.age);
  std::ranges::sort(ages);
  std::erase_if(stretches_, [&](const Stretch& stretch) {
    return !std::ranges::binary_search(ages, stretch.age);
  });
}

void TimerLog::CountBytes() {
  clean_bytes_ = frozen_bytes_ = dirty_bytes_ = 0;
  for (const Stretch& stretch : stretches_) {
    std::size_t& sum = stretch.generation == 0 ? dirty_bytes_
                       : IsClean(stretch)      ? clean_bytes_
                                               : frozen_bytes_;
    sum += stretch.bytes->size();
  }
}

FrozenTimers TimerLog::Freeze(std::uint32_t generation, Floors& floors) {
  if (!last_removed_.empty()) {
    std::string floor;
    AppendStoredTimer(queue_, std::exchange(last_removed_, {}), floor);
    floors.Raise(floor);
  }
  Seal();
  FrozenTimers frozen{.queue = queue_,
                      .latest_older = std::exchange(latest_before_generation_, latest_)};
  std::uint64_t first_age = next_age_;
  for (Stretch& stretch : stretches_) {
    if (stretch.generation != 0) continue;
    stretch.generation = generation;
    first_age = std::min(first_age, stretch.age);
    frozen.stretches.push_back(stretch.bytes);
  }
  std::ranges::copy_if(heap_.heads(), std::back_inserter(frozen.heads),
                       [&](const Head& head) { return head.age >= first_age; });
  CountBytes();
  return frozen;
}

void TimerLog::MarkDrained(std::uint32_t generation) {
  drained_ = generation;
  DropFinishedStretches();
  CountBytes();
  if (stretches_.size() > kMaxCleanStretches && IsClean(stretches_[kMaxCleanStretches])) Evict();
}

// All that has been removed since the last drain lies before the heads that go here, so reading
// again from the lowest of them brings back no timer that has fired.
void TimerLog::Evict() {
  const auto undrained =
      std::ranges::find_if(stretches_, [&](const Stretch& stretch) { return !IsClean(stretch); });
  const std::vector<Head> heads =
      heap_.Extract(kStoredAge, undrained == stretches_.end() ? fresh_age_ : undrained->age);
  if (!heads.empty()) {
    RemindOfAllGroups(std::string(std::min_element(heads.begin(), heads.end())->change.key()));
  }
  heap_.ShrinkToFit();
  stretches_.erase(stretches_.begin(), undrained);
  stored_.clear();
  stored_bytes_ = 0;
  CountBytes();
}

}  // namespace weir
