#include "weir/salting.h"

#include <algorithm>

#include "base/error.h"

namespace weir {

Result<Salter> Salter::Create(const SalterOptions& options) {
  if (options.sub_keys == 0) {
    return Status(StatusCode::kInvalidArgument, "a salted key needs at least 1 sub-key, not 0");
  }
  if (options.parallelism == 0 || options.parallelism > options.key_groups ||
      options.key_groups > kMaxKeyGroups) {
    return Error(
        StatusCode::kInvalidArgument,
        "parallelism {} and {} key groups do not meet 1 <= parallelism <= key groups <= {}",
        options.parallelism, options.key_groups, kMaxKeyGroups);
  }
  return Salter(options);
}

// The sub-keys take the same place on each instance as the key does on its own.
void Salter::Salt(std::string_view key) {
  if (salted_.contains(key)) return;
  const auto [sub_keys, parallelism, key_groups] = options_;
  const KeyGroup home = Home(key);
  const std::uint32_t instance = InstanceOfGroup(home, parallelism, key_groups);
  const std::uint32_t place = home - RangeOfInstance(instance, parallelism, key_groups).begin;
  Spread spread;
  for (std::uint32_t step = 0; step < std::min(sub_keys, parallelism); ++step) {
    const KeyGroupRange range =
        RangeOfInstance((instance + step) % parallelism, parallelism, key_groups);
    spread.groups.push_back(range.begin + place % range.size());
  }
  salted_.emplace(key, std::move(spread));
}

void Salter::Unsalt(std::string_view key) {
  if (const auto found = salted_.find(key); found != salted_.end()) salted_.erase(found);
}

std::vector<std::string> Salter::SaltHotKeys(std::span<const Load> loads, double share) {
  std::uint64_t total = 0;
  std::map<std::string_view, std::uint64_t> weights;  // A salted key is hot on several instances.
  for (const Load& load : loads) {
    total += load.total.operations;
    for (const HotKey& hot : load.by_operations) weights[hot.key] += hot.weight;
  }
  std::vector<std::string> keys;
  for (const auto& [key, weight] : weights) {
    if (static_cast<double>(weight) >= share * static_cast<double>(total)) {
      Salt(keys.emplace_back(key));
    }
  }
  std::ranges::stable_sort(keys, std::greater(),
                           [&](std::string_view key) { return weights.at(key); });
  return keys;
}

KeyGroup Salter::Home(std::string_view key) const { return Xxh3KeyGroup(key, options_.key_groups); }

KeyGroup Salter::Route(std::string_view key) {
  const auto found = salted_.find(key);
  if (found == salted_.end()) return Home(key);
  Spread& spread = found->second;
  if (spread.next == spread.groups.size()) spread.next = 0;
  return spread.groups[spread.next++];
}

}  // namespace weir
