#include "timers/timers.h"

#include "store/collection.h"

namespace weir {

Timers::Timers(StateContext& context, StateDescriptor descriptor)
    : KeyedState(context, std::move(descriptor), /*has_clocks=*/false),
      bounds_(context.groups.size(), space_.spilled ? std::optional(INT64_MIN) : std::nullopt),
      collections_(context.groups.size()) {}

Collection& Timers::CollectionOf(std::uint32_t index) {
  if (collections_[index] == nullptr) {
    const KeyGroup group = context_.groups.begin + index;
    const std::string scope = StatePrefix(group, id_);
    collections_[index] = &store_.OpenCollection(
        space_, MemberKey(scope, Role::kTimer, scope.size(), Scope::HashOfTimerScope(group, id_)));
  }
  return *collections_[index];
}

Result<Entry*> Timers::First(std::int64_t latest) {
  while (true) {
    const std::optional<EarliestGroup::Entry> bound = bounds_.earliest();
    if (!bound || bound->time > latest) return nullptr;
    WEIR_RETURN_IF_ERROR(store_.MakeRoom());
    WEIR_ASSIGN_OR_RETURN(
        Entry * first, store_.FirstTimer(space_, CollectionOf(bound->group), collections_.size()));
    if (first != nullptr && TimeOf(first->key()) == bound->time) return first;
    bounds_.Set(bound->group,
                first != nullptr ? std::optional(TimeOf(first->key())) : std::nullopt);
  }
}

Result<Timer> Timers::Describe(const Entry& timer) {
  ByteReader in(timer.key().substr(kTimerTimeOffset));
  const std::int64_t time = in.Time();
  const std::string_view key = in.Sized();
  if (!in.ok()) return Malformed();
  return Timer{time, GroupOf(timer.key()), key, in.rest()};
}

Result<std::optional<Timer>> Timers::Pop(std::int64_t latest) {
  WEIR_RETURN_IF_ERROR(CheckOpen());
  WEIR_ASSIGN_OR_RETURN(Entry * first, First(latest));
  if (first == nullptr) return std::nullopt;
  WEIR_ASSIGN_OR_RETURN(const Timer timer, Describe(*first));
  Scope& scope = context_.scope;
  scope.Set(timer.group, timer.key, timer.name_space);
  context_.has_key = true;
  context_.load.CountOperation(scope);
  store_.Fire(first);
  return Timer{timer.time, timer.group, scope.key(), scope.name_space()};
}

Status Timers::Clear() {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(Entry * first, First(INT64_MAX));
    if (first == nullptr) return {};
    store_.Fire(first);
  }
}

Status TimerQueue::Register(std::int64_t time) const {
  Timers& timers = *timers_;
  WEIR_RETURN_IF_ERROR(timers.Begin());
  Scope& scope = timers.context_.scope;
  if (timers.store_.PutUnlessInMemory(timers.space_, scope.Timer(timers.id_, time), kPlainHeader)) {
    timers.bounds_.LowerTo(scope.group() - timers.context_.groups.begin, time);
  }
  return timers.store_.MakeRoom();
}

Status TimerQueue::Delete(std::int64_t time) const {
  Timers& timers = *timers_;
  WEIR_RETURN_IF_ERROR(timers.Begin());
  timers.store_.Erase(timers.space_, timers.context_.scope.Timer(timers.id_, time));
  return timers.store_.MakeRoom();
}

Result<std::optional<Timer>> TimerQueue::Peek() const {
  WEIR_RETURN_IF_ERROR(timers_->CheckOpen());
  WEIR_ASSIGN_OR_RETURN(const Entry* first, timers_->First(INT64_MAX));
  if (first == nullptr) return std::nullopt;
  WEIR_ASSIGN_OR_RETURN(const Timer timer, timers_->Describe(*first));
  return timer;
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
