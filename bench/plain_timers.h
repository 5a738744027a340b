#pragma once

#include <absl/container/btree_set.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/coding.h"
#include "bench/plain_rocksdb.h"

namespace weir::bench {

// Timers in RocksDB the way Flink keeps them: stored as (group, time, key, namespace), with the
// first 128 of each group cached, and a hint that lets a refill seek past fired ones.
class PlainTimers {
 public:
  PlainTimers(PlainRocksDb& db, int state) : db_(db), state_(state) {}

  // `scope` is PlainRocksDb::KeyOf() and then the namespace.
  void Register(std::string_view scope, std::int64_t time) {
    const std::string timer = Encode(scope, time);
    Change(timer[0], [&](Group& group) {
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

  void Delete(std::string_view scope, std::int64_t time) { Remove(Encode(scope, time)); }

  void FireUpTo(std::int64_t watermark, auto on_timer) {
    while (!heads_.empty() && heads_.begin()->first <= watermark) {
      const auto [time, number] = *heads_.begin();
      const std::string timer = groups_[number].hint = *groups_[number].cache.begin();
      Remove(timer);
      on_timer(timer[0] + timer.substr(1 + kTimeBytes), time);
    }
  }

 private:
  static constexpr std::size_t kCacheSize = 128;

  struct Group {
    absl::btree_set<std::string> cache;
    bool all_cached = true;
    std::string hint;
  };

  static std::string Encode(std::string_view scope, std::int64_t time) {
    std::string timer(scope.substr(0, 1));
    AppendTime(time, timer);
    return timer.append(scope.substr(1));
  }

  void Remove(const std::string& timer) {
    db_.DeleteLater(state_, timer);
    Change(timer[0], [&](Group& group) { group.cache.erase(timer); });
  }

  void Change(char number, FunctionRef<void(Group&)> change) {
    Group& group = groups_[static_cast<unsigned char>(number)];
    const auto head = [&] {
      return group.cache.empty() ? INT64_MAX : LoadTime(&(*group.cache.begin())[1]);
    };
    const std::int64_t before = head();
    change(group);
    if (group.cache.empty() && !group.all_cached) {
      const std::string prefix(1, number);
      db_.Scan(state_, prefix, std::max(prefix, group.hint), [&](std::string_view timer, auto) {
        group.cache.emplace_hint(group.cache.end(), timer);
        return group.cache.size() < kCacheSize;
      });
      group.all_cached = group.cache.size() < kCacheSize;
    }
    if (head() == before) return;
    heads_.erase({before, number});
    if (!group.cache.empty()) heads_.emplace(head(), number);
  }

  PlainRocksDb& db_;
  int state_;
  std::array<Group, PlainRocksDb::kKeyGroups> groups_;
  absl::btree_set<std::pair<std::int64_t, std::size_t>> heads_;
};

}  // namespace weir::bench
