// The storage's timer queues: their logs, and the reading that the logs ask for.

#include <algorithm>

#include "hot/storage.h"
#include "lsm/row_cursor.h"

namespace weir {
namespace {

using Kind = TimerChange::Kind;

// The first look at a group has only to find out when it is due.
constexpr std::size_t kFirstLookBytes = 128;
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

}  // namespace

TimerLog& Storage::TimersOf(StateId queue) {
  if (const auto log = timers_.find(queue); log != timers_.end()) return log->second;
  std::optional<std::int64_t> latest;
  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  for (const TableRef& ref : tables->refs()) {
    const StateStats* stats = ref.info().StatsOf(queue);
    if (stats == nullptr || ref.info().family != Family::kTimers) continue;
    latest = std::max(latest.value_or(INT64_MIN),
                      stats->times.empty() ? INT64_MAX : stats->times.back());
  }
  return timers_.try_emplace(queue, queue, latest, limit_).first->second;
}

void Storage::ChangeTimer(TimerLog& log, Kind kind, const TimerRef& timer) {
  if (kind == Kind::kDelete) {
    recent_timers_.Forget(timer);
  } else if (!write_through_ && timer.time > log.latest_removed() &&
             recent_timers_.IsRepeat(timer)) {
    return;
  }
  const TimerChange change = log.Add(kind, timer);
  credit_ -= static_cast<std::int64_t>(change.key().size());
  if (write_through_) WriteThrough(log, kind, change.key());
}

void Storage::ClearTimers(StateId queue) {
  TimersOf(queue).Clear();
  recent_timers_.Clear();
}

void Storage::WriteThrough(const TimerLog& log, Kind kind, std::string_view order_key) {
  std::string key;
  AppendStoredTimer(log.queue(), order_key, key);
  WriteThrough(Family::kTimers, key, kind == Kind::kRegister ? kPlainHeader : "");
}

Status Storage::ReadTimers(TimerLog& log, TimerChange reminder) {
  const std::string from(reminder.key());
  const bool all = reminder.kind() == Kind::kReadAllGroups;
  const KeyGroupRange owned = lsm_->groups();
  const KeyGroup one = GroupOfOrderKey(from);
  const KeyGroupRange groups = all ? owned : KeyGroupRange{one, one + 1};
  const std::size_t max_bytes =
      all ? kFirstLookBytes
          : std::clamp(limit_ / 8 / timers_.size() / owned.size(), kFirstLookBytes, kMaxReadBytes);
  log.RemoveFirst();

  const std::shared_ptr<const TableSet> tables = lsm_->tables();
  std::string key;
  for (KeyGroup group = groups.begin; group < groups.end; ++group) {
    ++metrics_.disk_reads;
    const std::string scope = StatePrefix(group, log.queue());
    RowCursor rows(tables->runs(Family::kTimers), {.state = log.queue(), .scope = scope});
    std::string stretch;
    Status status = rows.Seek(SeekTarget(log.queue(), group, from));
    for (; status.ok() && rows.valid(); status = rows.Next()) {
      if (rows.row().empty()) {
        ++metrics_.rows_skipped;
        continue;
      }
      const bool full = stretch.size() >= max_bytes;
      key.clear();
      AppendOrderKey(rows.key(), key);
      TimerChange::Append(full ? Kind::kReadGroup : Kind::kRegister, key, stretch);
      if (full) break;
    }
    if (!status.ok()) return Fail(status);
    metrics_.rows_skipped += rows.rows_skipped();
    credit_ -= static_cast<std::int64_t>(stretch.size());
    stretch.shrink_to_fit();
    log.AddStored(group, std::move(stretch));
  }
  return {};
}

}  // namespace weir
