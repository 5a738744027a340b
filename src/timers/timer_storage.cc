#include "timers/timer_storage.h"

#include <algorithm>
#include <vector>

#include "lsm/row_cursor.h"
#include "table/row.h"

namespace weir {
namespace {

using Kind = TimerChange::Kind;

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
          visit(change.key(), change.kind() == Kind::kRegister ? kPlainHeader : ""));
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

void TimerStorage::Change(TimerLog& log, Kind kind, const TimerRef& timer) {
  if (kind == Kind::kDelete) {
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

Status TimerStorage::Read(TimerLog& log, TimerChange reminder) {
  const std::string from(reminder.key());
  const bool all = reminder.kind() == Kind::kReadAllGroups;
  const KeyGroupRange owned = storage_.lsm()->groups();
  const KeyGroup one = GroupOfOrderKey(from);
  const KeyGroupRange groups = all ? owned : KeyGroupRange{one, one + 1};
  const std::size_t max_bytes = std::clamp(scale_ / 4 / logs_.size() / owned.size(), kMinReadBytes,
                                           all ? kMaxFirstLookBytes : kMaxReadBytes);
  log.RemoveFirst();

  // One cursor serves all groups, as a block often holds several.
  const std::shared_ptr<const TableSet> tables = storage_.lsm()->tables();
  const std::string only_group = all ? std::string() : StatePrefix(one, log.queue());
  RowCursor rows(tables->runs(log.queue(), Family::kTimers),
                 {.state = log.queue(), .scope = only_group});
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
      TimerChange::Append(full ? Kind::kReadGroup : Kind::kRegister, key, stretch);
      if (full) break;
    }
    if (!status.ok()) return storage_.Fail(status);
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
  recent_.Clear();
}

}  // namespace weir
