#include "stress/world.h"

#include <algorithm>

#include "weir/key_groups.h"

namespace weir::stress {
namespace {

auto ClockOfKey(World& world) {
  return [&world](const std::string& key) { return world.TimeOf(key).now; };
}

KeyGroupRange RangeOf(std::size_t instance, std::size_t parallelism, std::uint32_t key_groups) {
  return RangeOfInstance(static_cast<std::uint32_t>(instance),
                         static_cast<std::uint32_t>(parallelism), key_groups);
}

}  // namespace

void InstanceTime::Advance(std::int64_t time) {
  now = time;
  if (has_ended()) return;
  finite = time;
  for (std::int64_t& in_domain : latest) in_domain = std::max(in_domain, time);
}

std::size_t World::OwnerOf(std::string_view key) const {
  return InstanceOfGroup(Xxh3KeyGroup(key, key_groups), static_cast<std::uint32_t>(times.size()),
                         key_groups);
}

void World::Expire() { ChangeTtl(keyed.ttl); }

void World::ChangeTtl(const std::optional<Ttl>& ttl) { keyed.ChangeTtl(ttl, ClockOfKey(*this)); }

void World::Restart(const std::vector<std::int64_t>& clocks) {
  keyed.ForEachLive(ClockOfKey(*this), [&](const std::string& key, test::ModelValue& value) {
    if (!keyed.ttl || value.stamp != INT64_MAX) return;
    value.stamp = TimeOf(key).latest[static_cast<int>(keyed.ttl->domain)];
  });
  std::vector<InstanceTime> next(clocks.size());
  for (std::size_t to = 0; to < next.size(); ++to) {
    next[to].Advance(clocks[to]);
    for (std::size_t from = 0; from < times.size(); ++from) {
      latest_of_earlier_runs = std::max(latest_of_earlier_runs, times[from].finite);
      const KeyGroupRange groups = RangeOf(from, times.size(), key_groups);
      if (groups.Intersect(RangeOf(to, next.size(), key_groups)).empty()) continue;
      for (const int domain : {0, 1}) {
        next[to].latest[domain] = std::max(next[to].latest[domain], times[from].latest[domain]);
      }
    }
  }
  times = std::move(next);
}

}  // namespace weir::stress
