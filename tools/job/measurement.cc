#include "tools/job/measurement.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace weir::tool {
namespace {

double Ratio(std::uint64_t amount, double base) {
  return base > 0 ? static_cast<double>(amount) / base : std::numeric_limits<double>::quiet_NaN();
}

void AddLoad(GroupLoad& sum, const GroupLoad& part) {
  sum.operations += part.operations;
  sum.bytes += part.bytes;
}

void AddHotKeys(std::vector<HotKey>& all, const std::vector<HotKey>& more) {
  for (const HotKey& hot : more) {
    const auto known = std::ranges::find(all, hot.key, &HotKey::key);
    if (known == all.end()) {
      all.push_back(hot);
    } else {
      known->weight += hot.weight;
    }
  }
  std::ranges::sort(all, [](const HotKey& a, const HotKey& b) {
    return std::tie(b.weight, a.key) < std::tie(a.weight, b.key);
  });
}

}  // namespace

void Measurement::Add(const Backend& backend) {
  const Metrics metrics = backend.metrics();
  for (const StateMetrics& state : metrics.states) {
    written += state.written;
    skipped_unchanged += state.skipped_unchanged;
    skipped_stale += state.skipped_stale;
  }
  bytes_offered += metrics.bytes_offered;
  bytes_accepted += metrics.bytes_accepted;
  bytes_to_rocksdb += metrics.bytes_to_rocksdb;
  bytes_drained += metrics.bytes_drained;
  bytes_compacted += metrics.bytes_compacted;
  stall_time += metrics.stall_time;
  compaction_cpu_time += metrics.compaction_cpu_time;

  const Load load = backend.load();
  const KeyGroupRange groups = backend.groups();
  group_loads.resize(std::max<std::size_t>(group_loads.size(), groups.end));
  for (std::uint32_t i = 0; i < groups.size(); ++i) {
    AddLoad(group_loads[groups.begin + i], load.groups[i]);
  }
  AddLoad(total_load, load.total);
  AddHotKeys(hot_by_operations, load.by_operations);
  AddHotKeys(hot_by_bytes, load.by_bytes);
}

double Measurement::write_amplification() const {
  return Ratio(disk_bytes_written(), static_cast<double>(bytes_offered));
}

double Measurement::events_per_second() const {
  return Ratio(events, std::chrono::duration<double>(elapsed).count());
}

}  // namespace weir::tool
