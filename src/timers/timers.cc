#include "timers/timers.h"

namespace weir {

Status Timers::Change(TimerChange::Kind kind, std::int64_t time) {
  WEIR_RETURN_IF_ERROR(Admit());
  TimerWrites& queue = queues_.writes();
  if (MayQueue(0)) {
    TimerWrites::Write& write = queue.Add(*this, context_.locator);
    write.kind = kind;
    write.timer = TimerOf(write.locator, time);
    queues_.recent().PrefetchSlot(write.timer);
    WEIR_RETURN_IF_ERROR(queue.ApplyIfFull());
  } else {
    WEIR_RETURN_IF_ERROR(queue.Apply());
    queues_.Change(log_, kind, TimerOf(context_.locator, time));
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

void Timers::Prefetch(const TimerWrites::Write& write) const {
  queues_.recent().PrefetchRecord(write.timer);
}

Status Timers::Apply(TimerWrites::Write& write) {
  queues_.Change(log_, write.kind, write.timer);
  return {};
}

// Results are made in place, as a copy of one would wait for the stores that have just made it.
Status Timers::First(std::int64_t latest, std::optional<Timer>& timer) {
  WEIR_RETURN_IF_ERROR(CheckOpen());
  WEIR_RETURN_IF_ERROR(queues_.writes().Apply());
  WEIR_RETURN_IF_ERROR(storage_.MakeRoom());
  const TimerChange* first = log_.First(latest);
  for (; first != nullptr && first->is_reminder(); first = log_.First(latest)) {
    WEIR_RETURN_IF_ERROR(queues_.Read(log_, *first));
  }
  if (first == nullptr) return {};
  ByteReader in(first->key());
  timer.emplace();
  timer->time = in.Time();
  timer->group = in.BigEndian<std::uint16_t>();
  timer->key = in.Sized();
  timer->name_space = in.rest();
  return in.ok() ? Status() : Malformed();
}

Result<std::optional<Timer>> Timers::Peek() {
  std::optional<Timer> timer;
  WEIR_RETURN_IF_ERROR(First(INT64_MAX, timer));
  if (!timer) return std::nullopt;
  // A copy, since the log's memory may be taken away before the host's next call.
  const std::string_view copy = peeked_.assign(timer->key).append(timer->name_space);
  const std::size_t key_size = timer->key.size();
  return Timer{timer->time, timer->group, copy.substr(0, key_size), copy.substr(key_size)};
}

[[gnu::flatten]] Result<std::optional<Timer>> Timers::Pop(std::int64_t latest) {
  return Call([&]() -> Result<std::optional<Timer>> {
    std::optional<Timer> timer;
    WEIR_RETURN_IF_ERROR(First(latest, timer));
    if (!timer) return std::nullopt;
    WEIR_RETURN_IF_ERROR(foresight_.BeforePop(*timer));
    Locator& locator = context_.locator;
    locator.Set(timer->group, timer->key, timer->name_space);
    context_.has_key = true;
    context_.load.CountOperation(locator);
    log_.RemoveFirst();
    return Timer{timer->time, timer->group, locator.key(), locator.name_space()};
  });
}

Status TimerQueue::Register(std::int64_t time) const {
  return timers_->Call([&] { return timers_->Change(TimerChange::Kind::kRegister, time); });
}

Status TimerQueue::Delete(std::int64_t time) const {
  return timers_->Call([&] { return timers_->Change(TimerChange::Kind::kDelete, time); });
}

Result<std::optional<Timer>> TimerQueue::Peek() const {
  return timers_->Call([&] { return timers_->Peek(); });
}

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
