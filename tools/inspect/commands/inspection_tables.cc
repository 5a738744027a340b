#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "tools/common/console.h"
#include "tools/common/text_table.h"
#include "tools/common/units.h"
#include "tools/inspect/commands/inspection.h"
#include "tools/inspect/commands/shared.h"

namespace weir::tool {
namespace {

using query::OperatorSummary;
using query::StateSummary;

constexpr std::uint32_t kBars = 16;
constexpr std::uint64_t kBarWidth = 40;

std::string Section(const TextTable& table) { return '\n' + table.ToString("  "); }

std::string SnapshotsTable(const Inspection& inspection) {
  TextTable table("llrrrl");
  table.Add({"Snapshot", "Published", "Size", "New", "Shared", ""});
  for (const auto& [info, damage] : inspection.snapshots) {
    if (!damage.ok()) {
      table.Add({std::to_string(info.id), "cannot be read", "", "", "", "see `weir verify`"});
      continue;
    }
    table.Add({std::to_string(info.id), FormatUtc(info.published), FormatBytes(info.bytes),
               FormatBytes(info.uploaded_bytes), FormatBytes(info.bytes - info.uploaded_bytes),
               info.uri == inspection.source.uri() ? "shown below" : ""});
  }
  return inspection.snapshots.empty() ? "" : Section(table);
}

std::string StatesTable(const OperatorSummary& op, bool keys) {
  TextTable table("llrrr");
  table.Add({"State", "Kind", "Stored rows", "Size", keys ? "Live keys" : ""});
  for (const StateSummary& state : op.states) {
    const std::string uncounted = keys && IsKeyed(state.kind) ? "unknown" : "";
    table.Add({state.name, std::string(NameOf(state.kind)), FormatCount(state.rows),
               FormatBytes(state.bytes),
               state.live_keys ? FormatCount(*state.live_keys) : uncounted});
  }
  if (op.unnamed_bytes > 0) table.Add({"(unnamed)", "raw", "", FormatBytes(op.unnamed_bytes)});
  return Section(table);
}

std::string LargestKeysTable(const OperatorSummary& op) {
  if (op.largest_keys.empty()) return "";
  TextTable table("rrrll");
  table.Add({op.live_keys
                 ? fmt::format("It has {}. The largest:", FormatCount(*op.live_keys, "live key"))
                 : "The largest keys in the states whose keys can be told apart:"});
  table.Add({"Size", "Items", "Group", "Mostly in", "Key"});
  for (const query::LargeKey& large : op.largest_keys) {
    const auto most = std::ranges::max_element(large.bytes_by_state, {},
                                               [](const auto& state) { return state.second; });
    table.Add({FormatBytes(large.bytes), FormatCount(large.items), std::to_string(large.group),
               most->first, large.key});
  }
  return Section(table);
}

std::string SchemasTable(const OperatorSummary& op) {
  TextTable table("lll");
  table.Add({"State", "Part", "Schema"});
  for (const StateSummary& state : op.states) {
    std::string name = state.name;
    const auto add = [&](std::string_view part, std::string text) {
      table.Add({std::exchange(name, ""), std::string(part), std::move(text)});
    };
    for (const auto& [role, schema] : state.schemas) {
      add(role,
          schema.type + (schema.version > 1 ? fmt::format(" (version {})", schema.version) : ""));
      if (role == "key" && !op.key_columns.empty()) {
        add("key columns", fmt::format("{}", fmt::join(op.key_columns, ", ")));
      }
    }
    if (state.ttl) {
      add("TTL", fmt::format("{} in {} time{}", state.ttl->duration, NameOf(state.ttl->domain),
                             state.ttl->refresh_on_read ? ", refreshed by reads" : ""));
    }
    if (!state.indexed_fields.empty()) {
      add("indexed", fmt::format("{}", fmt::join(state.indexed_fields, ", ")));
    }
  }
  return Section(table);
}

std::string TimersTable(const OperatorSummary& op) {
  TextTable table("llrrr");
  table.Add({"Timers", "Clock", "Pending", "Earliest", "Latest"});
  bool any = false;
  for (const StateSummary& state : op.states) {
    if (state.kind != EntryKind::kTimer) continue;
    any = true;
    const auto time = [&](std::int64_t at) {
      return state.timers.count > 0 ? std::to_string(at) : "-";
    };
    table.Add({state.name, std::string(state.timer_domain ? NameOf(*state.timer_domain) : "-"),
               FormatCount(state.timers.count), time(state.timers.earliest),
               time(state.timers.latest)});
  }
  return any ? Section(table) : "";
}

std::string InstancesTable(const OperatorSummary& op) {
  TextTable table("rlrrr");
  table.Add({"Instance", "Key groups", "Size", "Watermark", "Processing time"});
  for (const query::InstanceSummary& instance : op.instances) {
    const auto clock = [&](TimeDomain domain) {
      const std::int64_t time = instance.clocks[domain];
      return time == ClockTimes::kUnset ? "-" : std::to_string(time);
    };
    table.Add({std::to_string(instance.index), FormatGroups(instance.groups),
               FormatBytes(instance.bytes), clock(TimeDomain::kEventTime),
               clock(TimeDomain::kProcessingTime)});
  }
  return Section(table);
}

// Ranges may differ by a group, so a bar shows the bytes per group.
std::string Histogram(const std::vector<std::uint64_t>& by_group) {
  const auto largest = std::ranges::max_element(by_group);
  if (largest == by_group.end() || *largest == 0) return "";
  const auto groups = static_cast<std::uint32_t>(by_group.size());
  std::vector<std::pair<KeyGroupRange, std::uint64_t>> bars;
  double densest = 0;
  const auto density = [](const auto& bar) {
    return static_cast<double>(bar.second) / bar.first.size();
  };
  for (std::uint32_t i = 0; i < std::min(kBars, groups); ++i) {
    const KeyGroupRange range = RangeOfInstance(i, std::min(kBars, groups), groups);
    bars.emplace_back(range,
                      std::reduce(by_group.begin() + range.begin, by_group.begin() + range.end));
    densest = std::max(densest, density(bars.back()));
  }
  TextTable table("lrl");
  table.Add({"Key groups", "Size", ""});
  for (const auto& bar : bars) {
    table.Add({FormatGroups(bar.first), FormatBytes(bar.second),
               std::string(static_cast<std::size_t>(kBarWidth * density(bar) / densest), '#')});
  }
  const std::uint64_t mean = std::reduce(by_group.begin(), by_group.end()) / groups;
  table.Add({fmt::format("The largest is group {}, with {}; the mean is {}.",
                         largest - by_group.begin(), FormatBytes(*largest), FormatBytes(mean))});
  return Section(table);
}

std::string HotKeysTable(const std::vector<query::HotKeySummary>& keys, std::string measure,
                         std::string (*format)(std::uint64_t)) {
  TextTable table("rrrrl");
  table.Add({std::move(measure), "Of instance", "Instance", "Group", "Hot key"});
  for (const query::HotKeySummary& hot : keys) {
    table.Add({format(hot.weight), FormatShare(hot.weight, hot.instance_total),
               std::to_string(hot.instance), std::to_string(hot.group), hot.key});
  }
  return keys.empty() ? "" : Section(table);
}

std::string DescribeOperator(const OperatorSummary& op, bool keys) {
  const bool has_title = !op.title.empty() && op.title != op.name;
  std::string text =
      fmt::format("\nOperator {}{}: parallelism {}, {}, assigned by {}\n", Quote(op.name),
                  has_title ? " (" + Printable(op.title) + ')' : "", op.parallelism,
                  FormatCount(op.key_groups, "key group"), NameOf(op.key_hash));
  if (op.states.empty() && op.unnamed_bytes == 0) return text + "  It has no state.\n";
  return text + StatesTable(op, keys) + SchemasTable(op) + TimersTable(op) + InstancesTable(op) +
         Histogram(op.bytes_by_group) + LargestKeysTable(op) +
         HotKeysTable(op.hottest_by_operations, "Operations", FormatCount) +
         HotKeysTable(op.hottest_by_bytes, "Offered", FormatBytes);
}

std::string DescribeOperators(const Inspection& inspection) {
  std::string text;
  for (const OperatorSummary& op : inspection.summary.operators) {
    text += DescribeOperator(op, inspection.keys);
  }
  return text + "\nSizes within an operator are before compression.\n";
}

Status PrintFile(const query::FileSummary& file) {
  TextTable table("llll");
  for (const query::FilterSummary& field : file.filters) {
    std::string bounds = "no values";
    std::string expression;
    if (!field.filter.ok()) {
      bounds = field.filter.status().message();
    } else if (field.filter->has_values) {
      bounds = fmt::format("{} to {}", field.min, field.max.empty() ? "any" : field.max);
      expression = field.filter->expression.value_or("no expression");
    }
    table.Add({field.state, field.field, bounds, expression});
  }
  std::string text = fmt::format("\nFile {}: {}, {}\n", Printable(file.path),
                                 FormatBytes(file.size), FormatCount(file.rows, "row"));
  for (const query::ValueFileSummary& values : file.value_files) {
    text += fmt::format("  It uses {} of value file {}, which has {}.\n", FormatBytes(values.used),
                        Printable(values.path), FormatBytes(values.size));
  }
  return Print(text + (file.filters.empty() ? "  It has no filters.\n" : table.ToString("  ")));
}

std::string ValueFilesOf(const query::Summary& summary) {
  if (summary.value_files == 0) return "";
  return fmt::format(", of which {} in {}", FormatBytes(summary.value_file_bytes),
                     FormatCount(summary.value_files, "value file"));
}

std::string_view KindOf(query::Source& source) {
  if (source.savepoint() == nullptr) return "Snapshot";
  if (source.savepoint()->is_canonical()) return "Flink savepoint";
  return source.savepoint()->metadata().purpose == flink::Metadata::Purpose::kNativeSavepoint
             ? "Flink native savepoint"
             : "Flink checkpoint";
}

}  // namespace

Status PrintAsTables(const Inspection& inspection) {
  query::Source& source = inspection.source;
  const query::ReadStats stats = source.stats();
  WEIR_RETURN_IF_ERROR(
      Print(fmt::format("{} {}: {} in {}{}\n{}", KindOf(source), Printable(source.uri()),
                        FormatBytes(stats.bytes_total), FormatCount(stats.files_total, "file"),
                        ValueFilesOf(inspection.summary), SnapshotsTable(inspection))));
  WEIR_RETURN_IF_ERROR(
      Print(inspection.store ? DescribeKafkaStore(inspection) : DescribeOperators(inspection)));
  return inspection.filters
             ? query::ForEachFile(source, [](const auto& file) { return PrintFile(file); })
             : Status();
}

}  // namespace weir::tool
