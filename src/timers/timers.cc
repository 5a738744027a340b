#include "timers/timers.h"

namespace weir {

Status Timers::Change(TimerChange::Kind kind, std::int64_t time) {
  WEIR_RETURN_IF_ERROR(Admit());
  WriteQueue& queue = context_.timer_writes;
  if (MayQueue(0)) {
    WriteQueue::Write& write = queue.Add(*this, context_.locator);
    write.change = kind;
    write.timer = TimerOf(write.locator, time);
    storage_.recent_timers().PrefetchSlot(write.timer);
    WEIR_RETURN_IF_ERROR(queue.ApplyIfFull());
  } else {
    WEIR_RETURN_IF_ERROR(queue.Apply());
    storage_.ChangeTimer(log_, kind, TimerOf(context_.locator, time));
  }
  return storage_.MakeRoom();
}

TimerRef Timers::TimerOf(const Locator& locator, std::int64_t time) const {
  return {.queue = id_,
          .time = time,
          .group = locator.group(),
          .sized_key = locator.sized_key(),
          .name_space = locator.name_space(),
          .hash = MixHashes(locator.hash() + static_cast<std::uint64_t>(time), id_)};
}

void Timers::Prefetch(const WriteQueue::Write& write) const {
  storage_.recent_timers().PrefetchRecord(write.timer);
}

Status Timers::Apply(WriteQueue::Write& write) {
  storage_.ChangeTimer(log_, write.change, write.timer);
  return {};
}

Result<std::optional<Timer>> Timers::Peek(std::int64_t latest) {
  WEIR_RETURN_IF_ERROR(CheckOpen());
  WEIR_RETURN_IF_ERROR(context_.timer_writes.Apply());
  WEIR_RETURN_IF_ERROR(storage_.MakeRoom());
  std::optional<TimerChange> first = log_.First(latest);
  for (; first && first->is_reminder(); first = log_.First(latest)) {
    WEIR_RETURN_IF_ERROR(storage_.ReadTimers(log_, *first));
  }
  if (!first) return std::nullopt;

  ByteReader in(first->key());
  Timer timer{.time = in.Time(), .group = in.BigEndian<std::uint16_t>(), .key = in.Sized()};
  timer.name_space = in.rest();
  if (!in.ok()) return Malformed();
  return timer;
}

Result<std::optional<Timer>> Timers::Pop(std::int64_t latest) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Timer> timer, Peek(latest));
  if (!timer) return std::nullopt;
  Locator& locator = context_.locator;
  locator.Set(timer->group, timer->key, timer->name_space);
  context_.has_key = true;
  context_.load.CountOperation(locator);
  storage_.FireFirst(log_);
  return Timer{timer->time, timer->group, locator.key(), locator.name_space()};
}

Status TimerQueue::Register(std::int64_t time) const {
  return timers_->Change(TimerChange::Kind::kRegister, time);
}

Status TimerQueue::Delete(std::int64_t time) const {
  return timers_->Change(TimerChange::Kind::kDelete, time);
}

Result<std::optional<Timer>> TimerQueue::Peek() const { return timers_->Peek(INT64_MAX); }

Result<std::optional<Timer>> TimerQueue::Pop() const { return timers_->Pop(INT64_MAX); }

Result<std::size_t> TimerQueue::Fire(FunctionRef<Status(std::int64_t time)> on_timer,
                                     std::size_t limit) const {
  const TimeDomain domain = timers_->descriptor().kind == StateKind::kEventTimers
                                ? TimeDomain::kEventTime
                                : TimeDomain::kProcessingTime;
  std::size_t fired = 0;
  for (; fired < limit; ++fired) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Timer> timer,
                          timers_->Pop(timers_->context_.clocks.host[domain]));
    if (!timer) break;
    WEIR_RETURN_IF_ERROR(on_timer(timer->time));
  }
  return fired;
}

}  // namespace weir
