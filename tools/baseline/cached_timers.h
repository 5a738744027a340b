#pragma once

#include <absl/container/btree_set.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/baseline/database.h"

namespace weir::baseline {

// Timers in RocksDB the way Flink keeps them: stored as (group, time, key, namespace), with the
// first 128 of each group cached, and a hint that lets a refill seek past fired ones.
class CachedTimers {
 public:
  CachedTimers(Database& db, int state, KeyGroupRange groups)
      : db_(db), state_(state), first_group_(groups.begin), groups_(groups.size()) {}

  // It must come first unless the state is empty.
  void LoadStored();

  // `scope` is Database::KeyOf() and then the namespace.
  void Register(std::string_view scope, std::int64_t time);
  void Delete(std::string_view scope, std::int64_t time) { Remove(Encode(scope, time)); }

  void FireUpTo(std::int64_t watermark,
                FunctionRef<void(const std::string& scope, std::int64_t time)> on_timer);

 private:
  struct Group {
    absl::btree_set<std::string> cache;
    bool all_cached = true;
    std::string hint;
  };

  std::string Encode(std::string_view scope, std::int64_t time) const;
  void Remove(const std::string& timer);
  void Change(std::string_view timer, FunctionRef<void(Group&)> change);

  Database& db_;
  int state_;
  KeyGroup first_group_;
  std::vector<Group> groups_;
  absl::btree_set<std::pair<std::int64_t, std::size_t>> heads_;  // Times, and indexes of groups_.
};

}  // namespace weir::baseline
