#include "tools/replay/skew_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/replay/row_codec.h"

namespace weir::tool {
namespace {

constexpr std::size_t kKeysShown = 3;
constexpr double kHotShare = 0.005;  // Below it, the order of the estimates is mostly noise.
constexpr std::size_t kKeysInJson = 10;
constexpr std::size_t kHighestParallelismShown = 128;

std::span<const HotKey> First(std::size_t count, const std::vector<HotKey>& keys) {
  return std::span(keys).first(std::min(count, keys.size()));
}

// An estimate from a sample can pass the total.
double ShareOf(const HotKey& hot, std::uint64_t total) {
  return std::min(1.0, static_cast<double>(hot.weight) / static_cast<double>(total));
}

// One instance does all work of the hottest key, however many there are.
std::vector<std::pair<std::size_t, double>> SpeedUps(const Measurement& run) {
  std::vector<std::pair<std::size_t, double>> speed_ups;
  if (run.hot_by_operations.empty()) return speed_ups;
  const double limit = 1 / ShareOf(run.hot_by_operations.front(), run.total_load.operations);
  for (std::size_t n = 2; n <= std::min(kHighestParallelismShown, run.group_loads.size()); n *= 2) {
    speed_ups.emplace_back(n, std::min(static_cast<double>(n), limit));
  }
  return speed_ups;
}

void AddHotKeys(std::string label, const std::vector<HotKey>& keys, std::uint64_t total,
                TextTable& table) {
  for (const HotKey& hot : First(kKeysShown, keys)) {
    if (ShareOf(hot, total) < kHotShare) break;
    const std::string key = fmt::to_string(fmt::join(DecodeKey(hot.key), ", "));
    const std::string shown = fmt::format("{:.48}", key);
    table.Add({std::exchange(label, ""), FormatShare(std::min(hot.weight, total), total),
               key.empty() ? "(empty)" : shown + (shown == key ? "" : "...")});
  }
}

std::string FormatSpeedUps(const Measurement& run) {
  std::vector<std::string> instances = {"parallelism"};
  std::vector<std::string> factors = {"at most"};
  for (const auto& [parallelism, factor] : SpeedUps(run)) {
    instances.push_back(std::to_string(parallelism));
    factors.push_back(fmt::format("{:.1f}x", factor));
  }
  if (factors.size() == 1) return "";
  TextTable table("l" + std::string(factors.size() - 1, 'r'));
  table.Add(instances);
  table.Add(factors);
  return "Speed-up that the hottest key allows, unless it is salted\n" + table.ToString("  ");
}

std::string FormatBusiest(const Measurement& run, std::uint32_t parallelism) {
  const auto groups = static_cast<std::uint32_t>(run.group_loads.size());
  std::vector<std::uint64_t> of_instance(parallelism);
  std::uint64_t busiest_group = 0;
  for (KeyGroup group = 0; group < groups; ++group) {
    const std::uint64_t operations = run.group_loads[group].operations;
    of_instance[InstanceOfGroup(group, parallelism, groups)] += operations;
    busiest_group = std::max(busiest_group, operations);
  }
  const auto sentence = [&](std::uint32_t count, std::string_view noun, std::uint64_t operations) {
    if (count == 1) return std::string();
    return fmt::format("The busiest of {} had {} of the operations.\n", FormatCount(count, noun),
                       FormatShare(operations, run.total_load.operations));
  };
  return sentence(groups, "key group", busiest_group) +
         sentence(parallelism, "instance", std::ranges::max(of_instance));
}

void WriteHotKeys(const std::vector<HotKey>& keys, std::uint64_t total, JsonWriter& json) {
  json.BeginArray();
  for (const HotKey& hot : First(kKeysInJson, keys)) {
    json.BeginObject().Key("key").BeginArray();
    for (const std::string& field : DecodeKey(hot.key)) json.String(field);
    json.EndArray().Key("share").Number(ShareOf(hot, total)).EndObject();
  }
  json.EndArray();
}

}  // namespace

std::string FormatSkew(const Measurement& run, std::uint32_t parallelism) {
  if (run.hot_by_operations.empty()) return "";
  TextTable table("lrl");
  AddHotKeys("by operations", run.hot_by_operations, run.total_load.operations, table);
  AddHotKeys("by bytes", run.hot_by_bytes, run.total_load.bytes, table);
  const std::string keys = table.ToString("  ");
  return (keys.empty() ? fmt::format("\nNo key is hot: each has under {}% of the work, which "
                                     "allows a speed-up of {}x.\n",
                                     100 * kHotShare, 1 / kHotShare)
                       : "\nHottest keys, estimated from a sample\n" + keys + FormatSpeedUps(run)) +
         FormatBusiest(run, parallelism);
}

void WriteSkew(const Measurement& run, JsonWriter& json) {
  WriteHotKeys(run.hot_by_operations, run.total_load.operations, json.Key("hot_keys"));
  WriteHotKeys(run.hot_by_bytes, run.total_load.bytes, json.Key("hot_keys_by_bytes"));
  json.Key("speedup_limits").BeginArray();
  for (const auto& [parallelism, factor] : SpeedUps(run)) {
    json.BeginObject().Key("parallelism").Number(parallelism);
    json.Key("speedup").Number(factor).EndObject();
  }
  json.EndArray().Key("key_group_operations").BeginArray();
  for (const GroupLoad& group : run.group_loads) json.Number(group.operations);
  json.EndArray();
}

}  // namespace weir::tool
