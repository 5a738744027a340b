#pragma once

// Keyed state and timers in plain maps: too simple to be wrong.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "weir/raw_state.h"

namespace weir::test {

struct ModelValue {
  std::string bytes;
  std::int64_t stamp = 0;
  std::map<std::uint8_t, std::int64_t> clocks;
};

struct ModelScope {
  std::string key;
  std::string name_space;

  friend auto operator<=>(const ModelScope&, const ModelScope&) = default;
};

// A value state is a map with only the empty key.
using ModelMap = std::map<std::string, ModelValue>;
using ModelList = std::vector<ModelValue>;

struct ModelTimer {
  std::int64_t time;
  ModelScope scope;

  friend auto operator<=>(const ModelTimer&, const ModelTimer&) = default;
};

struct Model {
  std::int64_t Stamp() const {
    return ttl && ttl->domain == TimeDomain::kEventTime ? std::max(now, event_time) : now;
  }
  bool Expired(const ModelValue& value) const { return ttl && value.stamp <= now - ttl->duration; }
  void Touch(ModelValue& value) const { value.stamp = std::max(value.stamp, Stamp()); }
  void Read(ModelValue& value) const {
    if (ttl && ttl->refresh_on_read) Touch(value);
  }

  ModelMap& Map(const std::string& state, const ModelScope& scope) {
    ModelMap& map = maps[{state, scope}];
    std::erase_if(map, [&](const auto& entry) { return Expired(entry.second); });
    return map;
  }

  ModelList& List(const ModelScope& scope) {
    std::erase_if(lists[scope], [&](const ModelValue& element) { return Expired(element); });
    return lists[scope];
  }

  std::optional<std::string> Get(ModelMap& map, const std::string& map_key) const {
    const auto entry = map.find(map_key);
    if (entry == map.end()) return std::nullopt;
    Read(entry->second);
    return entry->second.bytes;
  }

  WriteOutcome Put(ModelMap& map, const std::string& map_key, const std::string& bytes,
                   const RawWriteFilter& filter = {}, std::int64_t time = 0) const {
    const auto [entry, is_new] = map.try_emplace(map_key, ModelValue{.stamp = Stamp()});
    ModelValue& value = entry->second;
    if (filter.clock) {
      if (value.clocks.contains(*filter.clock) && time <= value.clocks[*filter.clock]) {
        return WriteOutcome::kStale;
      }
      value.clocks[*filter.clock] = time;
    }
    Touch(value);
    if (!is_new && filter.skip_equal_bytes && value.bytes == bytes) return WriteOutcome::kUnchanged;
    if (ttl && ttl->domain == TimeDomain::kProcessingTime) value.stamp = now;
    value.bytes = bytes;
    return WriteOutcome::kWritten;
  }

  // Removes what has expired, and visits the rest. Meanwhile `now` is `clock_of(key)`.
  void ForEachLive(const auto& clock_of, const auto& visit) {
    for (auto& [id, map] : maps) {
      now = clock_of(id.second.key);
      for (auto& [map_key, value] : Map(id.first, id.second)) visit(id.second.key, value);
    }
    for (auto& [scope, list] : lists) {
      now = clock_of(scope.key);
      for (ModelValue& element : List(scope)) visit(scope.key, element);
    }
  }

  void ChangeTtl(const std::optional<Ttl>& next, const auto& clock_of) {
    const bool restamp = next && (!ttl || ttl->domain != next->domain);
    ForEachLive(clock_of, [&](const std::string&, ModelValue& value) {
      if (restamp) value.stamp = now;
    });
    ttl = next;
  }

  std::optional<Ttl> ttl;  // Of all states.
  std::int64_t now = 0;
  std::int64_t event_time = 0;
  std::map<std::pair<std::string, ModelScope>, ModelMap> maps;
  std::map<ModelScope, ModelList> lists;
  std::set<ModelTimer> timers;
};

}  // namespace weir::test
