#include "tools/inspect/query/summary.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/inspect/query/fields.h"
#include "tools/inspect/query/json_form.h"
#include "tools/inspect/query/scan.h"
#include "tools/inspect/query/shown_rows.h"

namespace weir::query {
namespace {

constexpr std::size_t kHotKeys = 10;
// Weights come from a sample, so a key below half a percent of its instance is there by chance.
constexpr std::uint64_t kMostKeysOfEqualWeight = 200;

class TimerTally final : public EntrySink {
 public:
  Status Begin(const DumpEntry& entry) override {
    if (entry.kind != EntryKind::kTimer || (only && entry.state != *only)) return {};
    PendingTimers& timers = by_queue[entry.operator_name][entry.state];
    ++timers.count;
    timers.earliest = std::min(timers.earliest, entry.timestamp);
    timers.latest = std::max(timers.latest, entry.timestamp);
    return {};
  }
  Status Continue(std::string_view) override { return {}; }
  Status End() override { return {}; }

  std::optional<std::string> only;
  std::map<std::string, std::map<std::string, PendingTimers>> by_queue;
};

Status CountTimers(Source& source, std::vector<OperatorSummary>& operators) {
  std::set<std::optional<std::string>> scans;  // A savepoint is read whole anyway, so once will do.
  for (const OperatorSummary& op : operators) {
    for (const StateSummary& state : op.states) {
      if (state.kind != EntryKind::kTimer || state.rows == 0) continue;
      scans.insert(source.savepoint() != nullptr ? std::nullopt : std::optional(state.name));
    }
  }
  TimerTally tally;
  Status status;
  for (const std::optional<std::string>& queue : scans) {
    tally.only = queue;
    if (status.ok()) status = Scan(source, {.state = queue}, tally);
  }
  for (OperatorSummary& op : operators) {
    for (StateSummary& state : op.states) {
      if (state.kind == EntryKind::kTimer) state.timers = tally.by_queue[op.name][state.name];
    }
  }
  return status;
}

StateSummary Describe(const Part& part, const StateDescriptor& state) {
  StateSummary summary{.name = FullName(state), .kind = EntryKindOf(state.kind), .ttl = state.ttl};
  if (IsKeyed(summary.kind)) summary.schemas.emplace_back("key", part.key_schema);
  if (state.namespace_schema != Schema()) {
    summary.schemas.emplace_back("namespace", state.namespace_schema);
  }
  if (summary.kind == EntryKind::kMap || summary.kind == EntryKind::kBroadcast) {
    summary.schemas.emplace_back("user_key", state.map_key_schema);
  }
  if (IsTimerKind(state.kind)) {
    summary.timer_domain = state.kind == StateKind::kEventTimers ? TimeDomain::kEventTime
                                                                 : TimeDomain::kProcessingTime;
  } else {
    summary.schemas.emplace_back("value", state.value_schema);
  }
  for (const std::string& path : state.indexed_fields) {
    summary.indexed_fields.push_back(FieldNames(part, state).NameOf(path));
  }
  return summary;
}

// Adds up the sizes of an operator's states.
class StateSizes {
 public:
  void Add(const Part& part) {
    std::multimap<StateId, std::pair<KeyGroupRange, Size*>> keyed;
    for (const StoredState& state : part.states) {
      keyed.emplace(StateIdOf(state.descriptor),
                    std::pair(state.groups, &SizeOf(part, state.descriptor)));
    }
    ForEachShown(part.tables, [&](const ShownRows& shown) {
      for (auto [state, end] = keyed.equal_range(shown.state.state); state != end; ++state) {
        const auto& [groups, size] = state->second;
        size->rows += shown.RowsIn(groups);
        size->bytes += shown.BytesIn(groups);
      }
    });
    for (const StoredOperatorState& state : part.operator_states) {
      Size& size = SizeOf(part, state.descriptor);
      size.rows += static_cast<double>(state.entries);
      size.bytes += static_cast<double>(state.file.size);
    }
  }

  std::vector<StateSummary> Finish() {
    std::vector<StateSummary> states;
    for (auto& [name, size] : sizes_) {
      size.summary.rows = std::llround(size.rows);
      size.summary.bytes = std::llround(size.bytes);
      states.push_back(std::move(size.summary));
    }
    return states;
  }

 private:
  struct Size {
    const StateDescriptor* state;
    StateSummary summary;
    double rows = 0;
    double bytes = 0;
  };

  Size& SizeOf(const Part& part, const StateDescriptor& state) {
    for (auto [known, end] = sizes_.equal_range(FullName(state)); known != end; ++known) {
      if (*known->second.state == state) return known->second;
    }
    return sizes_.emplace(FullName(state), Size{&state, Describe(part, state)})->second;
  }

  std::multimap<std::string, Size> sizes_;
};

std::vector<HotKeySummary> Hottest(const OperatorParts& parts, std::vector<HotKey> Load::* keys,
                                   std::uint64_t GroupLoad::* total) {
  const JsonForm form(parts.front().key_schema);
  std::vector<HotKeySummary> hottest;
  for (const Part& part : parts) {
    for (const HotKey& hot : part.load.*keys) {
      if (hot.weight < (part.load.total.*total) / kMostKeysOfEqualWeight) continue;
      hottest.push_back({{}, hot.group, part.instance, hot.weight, part.load.total.*total});
      form.Append(hot.key, hottest.back().key);
    }
  }
  std::ranges::stable_sort(hottest, std::greater(), &HotKeySummary::weight);
  hottest.resize(std::min(hottest.size(), kHotKeys));
  return hottest;
}

OperatorSummary SummarizeParts(const OperatorParts& parts) {
  const Part& first = parts.front();
  OperatorSummary op{first.operator_id, first.parallelism, first.key_groups, first.key_hash,
                     KeyColumnsOf(first)};
  std::vector<double> bytes_by_group(first.key_groups);
  op.bytes_by_group.resize(first.key_groups);
  StateSizes sizes;
  for (const Part& part : parts) {
    sizes.Add(part);
    InstanceSummary instance{.index = part.instance, .groups = part.groups, .clocks = part.clocks};
    ForEachShown(part.tables, [&](const ShownRows& shown) {
      for (KeyGroup group = shown.groups.begin; group < shown.groups.end; ++group) {
        bytes_by_group[group] += shown.BytesIn({group, group + 1});
      }
    });
    for (KeyGroup group = part.groups.begin; group < part.groups.end; ++group) {
      instance.bytes += op.bytes_by_group[group] = std::llround(bytes_by_group[group]);
    }
    for (const StoredOperatorState& state : part.operator_states) instance.bytes += state.file.size;
    op.instances.push_back(instance);
  }
  op.states = sizes.Finish();
  op.hottest_by_operations = Hottest(parts, &Load::by_operations, &GroupLoad::operations);
  op.hottest_by_bytes = Hottest(parts, &Load::by_bytes, &GroupLoad::bytes);
  return op;
}

OperatorSummary SummarizeSavepoint(const flink::OperatorSummary& from) {
  OperatorSummary op{from.metadata->name(), from.metadata->parallelism,
                     from.metadata->max_parallelism};
  op.unnamed_bytes = from.unnamed_bytes;
  op.title = from.metadata->title;
  op.bytes_by_group.resize(std::min(op.key_groups, kMaxKeyGroups));
  for (const flink::SubtaskSummary& subtask : from.subtasks) {
    op.instances.push_back({subtask.index, subtask.groups, subtask.total.bytes});
  }
  for (const flink::StateSummary& state : from.states) {
    StateSummary summary{.name = state.name,
                         .kind = state.kind,
                         .rows = state.total.entries,
                         .bytes = state.total.bytes};
    for (const auto& [role, type] : {std::pair("key", &state.key_type),
                                     {"namespace", &state.namespace_type},
                                     {"user_key", &state.user_key_type},
                                     {"value", &state.value_type}}) {
      if (!type->empty()) summary.schemas.emplace_back(role, Schema{*type, 0});
    }
    for (const auto& [group, usage] : state.by_group) {
      if (group < op.bytes_by_group.size()) op.bytes_by_group[group] += usage.bytes;
    }
    op.states.push_back(std::move(summary));
  }
  return op;
}

FilterSummary DescribeFilter(const Part& part, const StateDescriptor& state,
                             const FieldSummary& stored) {
  const FieldNames names(part, state);
  FilterSummary summary{FullName(state), names.NameOf(stored.field),
                        pruning::FieldFilter::Decode(stored.filter)};
  if (!summary.filter.ok() || !summary.filter->has_values) return summary;
  const Result<Field> field = names.Resolve(stored.field);
  const JsonForm form(
      {std::string(NameOf(field.ok() ? field->place.reader.kind() : TypeKind::kBytes))});
  form.Append(summary.filter->min, summary.min);
  if (const auto& max = summary.filter->max) form.Append(*max, summary.max);
  return summary;
}

FileSummary DescribeFile(const std::string& operator_name, const Part& part, const Table& opened) {
  const TableInfo& table = opened.info();
  FileSummary file{operator_name, opened.source()->path(), table.size};
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    const auto& [stored, used] = table.values[i];
    file.value_files.push_back({opened.value_files()[i]->path(), stored.size, used});
  }
  for (const StateStats& stats : table.states) file.rows += stats.rows;
  for (const FieldSummary& field : table.fields) {
    const auto state = std::ranges::find(part.states, field.state, [](const StoredState& stored) {
      return StateIdOf(stored.descriptor);
    });
    if (state == part.states.end()) continue;  // It was dropped.
    file.filters.push_back(DescribeFilter(part, state->descriptor, field));
  }
  return file;
}

using TableOpener = FunctionRef<Result<std::shared_ptr<const TableSet>>()>;

// Those of a snapshot, or those that Weir stored in a checkpoint of Flink's.
Status ForEachPart(Source& source,
                   FunctionRef<Status(const std::string& op, const Part&, TableOpener)> visit) {
  for (const OperatorParts& parts : source.operators()) {
    for (const Part& part : parts) {
      WEIR_RETURN_IF_ERROR(visit(part.operator_id, part, [&] { return source.TablesOf(part); }));
    }
  }
  FlinkFiles* const flink_files = source.flink_files();
  if (flink_files == nullptr) return {};
  for (const flink::OperatorMetadata& op : source.savepoint()->metadata().operators) {
    for (const flink::SubtaskMetadata& subtask : op.subtasks) {
      const auto* handle = std::get_if<flink::IncrementalHandle>(&subtask.keyed);
      if (handle == nullptr) continue;
      WEIR_ASSIGN_OR_RETURN(const FlinkFiles::Subtask stored, flink_files->ReadSubtask(*handle));
      const auto open = [&]() -> Result<std::shared_ptr<const TableSet>> {
        WEIR_ASSIGN_OR_RETURN(const auto files, flink_files->OpenFiles(*handle, stored.part));
        return flink_files->TablesOf(stored.part, files);
      };
      WEIR_RETURN_IF_ERROR(visit(op.name(), stored.part, open));
    }
  }
  return {};
}

Status CountValueFiles(Source& source, Summary& summary) {
  std::set<StoredFile> seen;
  return ForEachPart(source, [&](const std::string&, const Part& part, TableOpener) {
    for (const PlacedTable& table : part.tables) {
      for (const ValueFileUse& use : table.info->values) {
        if (!seen.insert(use.file).second) continue;
        ++summary.value_files;
        summary.value_file_bytes += use.file.size;
      }
    }
    return Status();
  });
}

}  // namespace

Result<Summary> Summarize(Source& source) {
  Summary summary;
  for (const OperatorParts& parts : source.operators()) {
    summary.operators.push_back(SummarizeParts(parts));
  }
  if (source.savepoint() != nullptr) {
    WEIR_ASSIGN_OR_RETURN(const auto operators, source.savepoint()->Describe());
    for (const flink::OperatorSummary& op : operators) {
      summary.operators.push_back(SummarizeSavepoint(op));
      if (summary.incomplete.ok()) summary.incomplete = op.hidden;
    }
  }
  WEIR_RETURN_IF_ERROR(CountValueFiles(source, summary));
  Status timers = CountTimers(source, summary.operators);
  if (summary.incomplete.ok()) summary.incomplete = std::move(timers);
  return summary;
}

Status ForEachFile(Source& source, FunctionRef<Status(const FileSummary&)> visit) {
  std::set<std::pair<std::string, ContentHash>> seen;
  return ForEachPart(source,
                     [&](const std::string& op, const Part& part, TableOpener open) -> Status {
                       WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<const TableSet> tables, open());
                       for (const Table* table : tables->files()) {
                         if (!seen.emplace(op, table->info().hash).second) continue;
                         WEIR_RETURN_IF_ERROR(visit(DescribeFile(op, part, *table)));
                       }
                       return {};
                     });
}

}  // namespace weir::query
