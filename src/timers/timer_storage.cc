#include "timers/timer_storage.h"

#include <algorithm>
#include <vector>

#include "lsm/read_plan.h"
#include "lsm/row_cursor.h"
#include "runtime/disk/patience.h"
#include "table/row.h"

namespace weir {
namespace {

using ChangeKind = TimerChange::Kind;

// Of one group's timers at a time. The first look at all groups may find that few are due.
constexpr std::size_t kMinReadBytes = 128;
constexpr std::size_t kMaxFirstLookBytes = 2 << 10;
constexpr std::size_t kMaxReadBytes = 128 << 10;

// The first stored key of the group that does not fire before the order key.
std::string SeekTarget(StateId queue, KeyGroup group, std::string_view order_key) {
  std::string target;
  AppendStoredTimer(queue, order_key, target);
  if (group == GroupOf(target)) return target;
  target.resize(kTimerTimeOffset + kTimeBytes);
  if (group < GroupOf(target)) target += kAfterAllKeys;
  StoreBigEndian(static_cast<std::uint16_t>(group), target.data());
  return target;
}

// Adds the blocks that hold about so many bytes of the group's timers, from an order key on.
void PlanRead(const TableSet& tables, StateId queue, KeyGroup group, std::string_view from,
              std::size_t bytes, ReadPlan& plan) {
  constexpr double kBlockBytes = 4 << 10;
  const std::string prefix = StatePrefix(group, queue);
  const RowSelection selection = {
      .state = queue, .scope = prefix, .earliest_timer = TimeOfOrderKey(from)};
  const std::string target = SeekTarget(queue, group, from);
  const auto bytes_in = [&](const TableRef& ref) {
    return static_cast<double>(ref.info().RawBytesIn({group, group + 1}));
  };
  std::vector<const TableRef*> files;
  double all_bytes = 0;
  for (const Run run : tables.runs(queue, Family::kTimers)) {
    const auto ref =
        std::ranges::partition_point(run, [&](const TableRef& r) { return r.EndsBefore(target); });
    if (ref == run.end() || ref->StartsAfterScope(prefix) || !selection.MayBeIn(*ref)) continue;
    files.push_back(&*ref);
    all_bytes += bytes_in(*ref);
  }
  for (const TableRef* ref : files) {
    const double blocks = static_cast<double>(bytes) * bytes_in(*ref) / all_bytes / kBlockBytes;
    const std::string start = std::max(target, ref->keys().from);
    plan.AddBlocks(*ref, start, prefix.size(), 2 + static_cast<std::size_t>(2 * blocks));
    if (const Floors& floors = ref->placement.floors;
        start.size() >= kTimerTimeOffset + kTimeBytes && floors.Covers(start)) {
      plan.AddBlocks(*ref, floors.FirstAbove(start), prefix.size(), 2);
    }
  }
}

// Within a group, the firing order is the key order, so dealing them into groups is enough.
Status VisitInKeyOrder(const std::vector<const FrozenTimers*>& queues, RowVisitor visit) {
  std::vector<BulkString> groups;
  std::string key;
  for (const FrozenTimers* timers : queues) {
    timers->ForEach([&](TimerChange change) {
      key.clear();
      AppendStoredTimer(timers->queue, change.key(), key);
      if (GroupOf(key) >= groups.size()) groups.resize(GroupOf(key) + 1);
      TimerChange::Append(change.kind(), key, groups[GroupOf(key)]);
    });
  }
  for (const BulkString& group : groups) {
    for (const char* next = group.data(); next != group.data() + group.size();) {
      const TimerChange change(next);
      WEIR_RETURN_IF_ERROR(
          visit(change.key(), change.kind() == ChangeKind::kRegister ? kPlainHeader : ""));
      next = change.end();
    }
  }
  return {};
}

Status WriteInKeyOrder(const std::vector<FrozenTimers>& queues, const Batches& batches) {
  const auto write = [&](const std::vector<const FrozenTimers*>& batch) {
    return batches.write([&](RowVisitor visit) { return VisitInKeyOrder(batch, visit); });
  };
  std::uint64_t all_bytes = 0;
  for (const FrozenTimers& queue : queues) all_bytes += queue.bytes();
  std::vector<const FrozenTimers*> together;
  for (const FrozenTimers& queue : queues) {
    if (batches.goes_alone(queue.bytes(), all_bytes)) {
      WEIR_RETURN_IF_ERROR(write({&queue}));
    } else {
      together.push_back(&queue);
    }
  }
  return write(together);
}

}  // namespace

TimerLog& TimerStorage::LogOf(StateId queue) {
  if (const auto log = logs_.find(queue); log != logs_.end()) return log->second;
  std::optional<std::int64_t> latest;
  const std::shared_ptr<const TableSet> tables = storage_.lsm()->tables();
  for (const TableRef& ref : tables->refs()) {
    const StateStats* stats = ref.StatsOf(queue);
    if (stats == nullptr || ref.info().family != Family::kTimers) continue;
    latest = std::max(latest.value_or(INT64_MIN),
                      stats->times.empty() ? INT64_MAX : stats->times.back());
  }
  return logs_.try_emplace(queue, queue, latest).first->second;
}

void TimerStorage::Change(TimerLog& log, ChangeKind kind, const TimerRef& timer) {
  if (kind == ChangeKind::kDelete) {
    recent_.Forget(timer);
  } else if (timer.time > log.latest_removed() && recent_.IsRepeat(timer)) {
    return;
  }
  storage_.Charge(log.Add(kind, timer).key().size());
}

void TimerStorage::Clear(StateId queue) {
  LogOf(queue).Clear();
  recent_.Clear();
}

// Groups run out of timers at about the same time, so the first that does sends for all.
Status TimerStorage::StartRemoteReads(const TableSet& tables, StateId queue, KeyGroupRange groups,
                                      std::string_view from, std::size_t max_bytes) {
  ReadPlan plan;
  std::map<KeyGroup, std::string>& waiting = unannounced_[queue];
  if (groups.size() == 1 && waiting.contains(groups.begin)) {
    for (const auto& [group, key] : waiting) PlanRead(tables, queue, group, key, max_bytes, plan);
    waiting.clear();
  } else if (groups.size() > 1) {
    waiting.clear();
    for (KeyGroup group = groups.begin; group < groups.end; ++group) {
      PlanRead(tables, queue, group, from, max_bytes, plan);
    }
  }
  return plan.Start();
}

Status TimerStorage::Read(TimerLog& log, TimerChange reminder) {
  const std::string from(reminder.key());
  const bool all = reminder.kind() == ChangeKind::kReadAllGroups;
  const KeyGroupRange owned = storage_.lsm()->groups();
  const KeyGroup one = GroupOfOrderKey(from);
  const KeyGroupRange groups = all ? owned : KeyGroupRange{one, one + 1};
  const bool is_remote = storage_.HasRemoteFiles();
  // What is sent for has to stay on the disk until its group is read.
  const std::uint64_t disk = storage_.lsm()->home().directory->patience().disk().limit();
  const std::size_t room = std::min<std::uint64_t>(scale_ / 4, is_remote ? disk / 64 : SIZE_MAX);
  const std::size_t max_bytes = std::clamp(room / logs_.size() / owned.size(), kMinReadBytes,
                                           all ? kMaxFirstLookBytes : kMaxReadBytes);
  log.RemoveFirst();
  return ReadGroups(log, groups, from, max_bytes, is_remote);
}

Status TimerStorage::ReadGroups(TimerLog& log, KeyGroupRange groups, std::string_view from,
                                std::size_t max_bytes, bool is_remote) {
  const std::shared_ptr<const TableSet> tables = storage_.lsm()->tables();
  const auto resume_or_fail = [&](KeyGroup group, const Status& failure) {
    if (!storage_.lsm()->HasOvertaken(*tables, failure)) return storage_.Fail(failure);
    return ReadGroups(log, {group, groups.end}, from, max_bytes, is_remote);
  };
  if (is_remote) {
    const Status status = StartRemoteReads(*tables, log.queue(), groups, from, max_bytes);
    if (!status.ok()) return resume_or_fail(groups.begin, status);
  } else {
    unannounced_.clear();
  }

  // One cursor serves all groups, as a block often holds several.
  const std::string only_group =
      groups.size() > 1 ? std::string() : StatePrefix(groups.begin, log.queue());
  RowCursor rows(
      tables->runs(log.queue(), Family::kTimers),
      {.state = log.queue(), .scope = only_group, .earliest_timer = TimeOfOrderKey(from)});
  std::string key;
  std::uint64_t deletions = 0;
  for (KeyGroup group = groups.begin; group < groups.end; ++group) {
    BulkString stretch;
    Status status = rows.Seek(SeekTarget(log.queue(), group, from));
    for (; status.ok() && rows.valid() && GroupOf(rows.key()) == group; status = rows.Next()) {
      if (rows.row().empty()) {
        ++deletions;
        continue;
      }
      const bool full = stretch.size() >= max_bytes;
      key.clear();
      AppendOrderKey(rows.key(), key);
      TimerChange::Append(full ? ChangeKind::kReadGroup : ChangeKind::kRegister, key, stretch);
      if (full && is_remote) unannounced_[log.queue()][group] = key;
      if (full) break;
    }
    if (!status.ok()) return resume_or_fail(group, status);
    storage_.Charge(stretch.size());
    stretch.shrink_to_fit();
    log.AddStored(group, std::move(stretch));
  }
  storage_.CountScan(deletions + rows.rows_skipped());
  return {};
}

Storage::Annex::Usage TimerStorage::usage() const {
  Usage usage{.buffers = recent_.bytes()};
  for (const auto& [queue, log] : logs_) {
    usage.clean += log.clean_bytes();
    usage.frozen += log.frozen_bytes();
    usage.dirty += log.dirty_bytes();
    usage.buffers += log.overhead_bytes();
  }
  return usage;
}

void TimerStorage::SetScale(std::size_t bytes) {
  scale_ = bytes;
  recent_.SetRoom(bytes / 64);
  for (auto& [queue, log] : logs_) log.SetScale(bytes);
}

void TimerStorage::Freeze(Generation& generation) {
  std::vector<FrozenTimers> queues;
  queues.reserve(logs_.size());
  for (auto& [queue, log] : logs_)
    queues.push_back(log.Freeze(generation.number, generation.floors));
  generation.timers = [queues = std::move(queues)](const Batches& batches) {
    return WriteInKeyOrder(queues, batches);
  };
}

void TimerStorage::MarkDrained(std::uint32_t generation) {
  for (auto& [queue, log] : logs_) log.MarkDrained(generation);
}

void TimerStorage::Evict() {
  for (auto& [queue, log] : logs_) log.Evict();
}

void TimerStorage::Close() {
  logs_.clear();
  unannounced_.clear();
  recent_.Clear();
}

}  // namespace weir
