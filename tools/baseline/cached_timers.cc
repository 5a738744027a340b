#include "tools/baseline/cached_timers.h"

#include <algorithm>

#include "base/coding.h"

namespace weir::baseline {
namespace {

constexpr std::size_t kCacheSize = 128;

}  // namespace

void CachedTimers::LoadStored() {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    Change(db_.KeyOf(static_cast<KeyGroup>(first_group_ + index), {}),
           [](Group& group) { group.all_cached = false; });
  }
}

void CachedTimers::Register(std::string_view scope, std::int64_t time) {
  const std::string timer = Encode(scope, time);
  Change(timer, [&](Group& group) {
    const bool fits = group.all_cached && group.cache.size() < kCacheSize;
    if (!fits && (group.cache.empty() || timer > *group.cache.rbegin())) {
      group.all_cached = false;
    } else if (!group.cache.insert(timer).second) {
      return;
    } else if (group.cache.size() > kCacheSize) {
      group.cache.erase(std::prev(group.cache.end()));
      group.all_cached = false;
    }
    if (timer < group.hint) group.hint = timer;
    db_.PutLater(state_, timer);
  });
}

void CachedTimers::FireUpTo(std::int64_t watermark,
                            FunctionRef<void(const std::string&, std::int64_t)> on_timer) {
  // After a failure, a timer that could not be deleted would come back for ever.
  while (!heads_.empty() && heads_.begin()->first <= watermark && db_.status().ok()) {
    const auto [time, index] = *heads_.begin();
    std::string timer = groups_[index].hint = *groups_[index].cache.begin();
    Remove(timer);
    on_timer(timer.erase(db_.group_bytes(), kTimeBytes), time);
  }
}

std::string CachedTimers::Encode(std::string_view scope, std::int64_t time) const {
  std::string timer(scope.substr(0, db_.group_bytes()));
  AppendTime(time, timer);
  return timer += scope.substr(db_.group_bytes());
}

void CachedTimers::Remove(const std::string& timer) {
  db_.DeleteLater(state_, timer);
  Change(timer, [&](Group& group) { group.cache.erase(timer); });
}

void CachedTimers::Change(std::string_view timer, FunctionRef<void(Group&)> change) {
  const std::size_t index = db_.GroupOf(timer) - first_group_;
  Group& group = groups_[index];
  const auto head = [&] {
    return group.cache.empty() ? INT64_MAX : LoadTime(&(*group.cache.begin())[db_.group_bytes()]);
  };
  const std::int64_t before = head();
  change(group);
  if (group.cache.empty() && !group.all_cached) {
    const std::string_view prefix = timer.substr(0, db_.group_bytes());
    db_.Scan(state_, prefix, std::max<std::string_view>(prefix, group.hint),
             [&](std::string_view stored, std::string_view) {
               group.cache.emplace_hint(group.cache.end(), stored);
               return group.cache.size() < kCacheSize;
             });
    group.all_cached = group.cache.size() < kCacheSize;
  }
  if (head() == before) return;
  heads_.erase({before, index});
  if (!group.cache.empty()) heads_.emplace(head(), index);
}

}  // namespace weir::baseline
