#include "tools/job/measurement.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/hash.h"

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

std::uint64_t DigestOf(std::string_view key, std::string_view value) {
  const std::uint64_t both[] = {Hash64(key), Hash64(value)};
  return Hash64({reinterpret_cast<const char*>(both), sizeof both});
}

void Measurement::Add(const Metrics& metrics, const Load& load, KeyGroupRange groups) {
  for (const StateMetrics& state : metrics.states) {
    if (state.name == kCleared) continue;
    written += state.written;
    skipped_unchanged += state.skipped_unchanged;
    skipped_stale += state.skipped_stale;
  }
  bytes_offered += metrics.bytes_offered;
  bytes_accepted += metrics.bytes_accepted;
  bytes_to_rocksdb += metrics.bytes_to_rocksdb;
  bytes_drained += metrics.bytes_drained;
  bytes_compacted += metrics.bytes_compacted;
  remote_reads += metrics.remote_reads;
  remote_retries += metrics.remote_retries;
  bytes_fetched += metrics.bytes_fetched;
  evictions += metrics.evictions;
  disk_wait_time += metrics.disk_wait_time;
  stall_time += metrics.stall_time;
  compaction_cpu_time += metrics.compaction_cpu_time;

  group_loads.resize(std::max<std::size_t>(group_loads.size(), groups.end));
  for (std::uint32_t i = 0; i < groups.size(); ++i) {
    AddLoad(group_loads[groups.begin + i], load.groups[i]);
  }
  AddLoad(total_load, load.total);
  AddHotKeys(hot_by_operations, load.by_operations);
  AddHotKeys(hot_by_bytes, load.by_bytes);
}

void Measurement::AddKey(std::string_view key, std::string_view value) {
  ++keys;
  state_digest += DigestOf(key, value);
}

bool Measurement::HasResultsOf(const Measurement& other) const {
  const auto results = [](const Measurement& run) {
    return std::tie(run.events, run.keys, run.written, run.skipped_unchanged, run.skipped_stale,
                    run.state_digest, run.removals, run.windows);
  };
  return results(*this) == results(other);
}

double Measurement::write_amplification() const {
  return Ratio(disk_bytes_written(), static_cast<double>(bytes_offered));
}

double Measurement::events_per_second() const {
  return Ratio(events, std::chrono::duration<double>(elapsed).count());
}

}  // namespace weir::tool
