#include "backend/catalog.h"

#include <algorithm>

#include "base/error.h"
#include "state/keyed_list.h"
#include "state/keyed_map.h"
#include "state/keyed_value.h"
#include "state/rewrite.h"
#include "timers/timers.h"

namespace weir {
namespace {

std::unique_ptr<KeyedState> NewKeyedState(StateContext& context, TimerStorage& timers,
                                          const StateDescriptor& descriptor,
                                          bool has_filter_times) {
  if (IsTimerKind(descriptor.kind)) return std::make_unique<Timers>(context, timers, descriptor);
  switch (descriptor.kind) {
    case StateKind::kList:
      return std::make_unique<KeyedList>(context, descriptor, has_filter_times);
    case StateKind::kMap:
      return std::make_unique<KeyedMap>(context, descriptor, has_filter_times);
    default:
      return std::make_unique<KeyedValue>(context, descriptor, has_filter_times);
  }
}

}  // namespace

const StateDescriptor& Catalog::Slot::descriptor() const {
  if (keyed) return keyed->descriptor();
  if (unkeyed) return unkeyed->descriptor();
  return restored_keyed.empty() ? restored_unkeyed.front().descriptor
                                : restored_keyed.front().descriptor;
}

Catalog::Catalog(StateContext& context, TimerStorage& timers, Schema key_schema,
                 std::vector<StoredState> restored,
                 std::vector<OperatorPiece> restored_operator_state)
    : context_(context), timers_(timers), key_schema_(std::move(key_schema)) {
  for (StoredState& state : restored) {
    slots_[StateIdOf(state.descriptor)].restored_keyed.push_back(std::move(state));
  }
  for (OperatorPiece& piece : restored_operator_state) {
    slots_[StateIdOf(piece.descriptor)].restored_unkeyed.push_back(std::move(piece));
  }
}

// The state's slot, or null if it is new.
Result<Catalog::Slot*> Catalog::Admit(const StateDescriptor& descriptor) {
  WEIR_RETURN_IF_ERROR(context_.storage.status());
  WEIR_RETURN_IF_ERROR(ValidateDescriptor(descriptor, key_schema_));
  const auto found = slots_.find(StateIdOf(descriptor));
  if (found == slots_.end()) return nullptr;
  Slot& slot = found->second;
  const StateDescriptor& known = slot.descriptor();
  const bool declared = slot.keyed || slot.unkeyed;
  if (declared ? known != AsStored(descriptor) : known.kind != descriptor.kind) {
    return Error(StatusCode::kIncompatible, "state {} is {} as {}, and cannot be declared as {}",
                 Quote(FullName(known)), declared ? "already declared" : "stored",
                 DescribeState(known), DescribeState(descriptor));
  }
  return &slot;
}

Result<KeyedState*> Catalog::DeclareKeyed(const StateDescriptor& descriptor,
                                          const Migration& migrate) {
  WEIR_ASSIGN_OR_RETURN(const Slot* known, Admit(descriptor));
  if (known != nullptr && known->keyed) return known->keyed.get();

  bool has_filter_times = false;
  if (known != nullptr) {
    const std::vector<StoredState> restored = known->restored_keyed;
    has_filter_times = std::ranges::any_of(restored, &StoredState::has_filter_times);
    WEIR_RETURN_IF_ERROR(Adopt(restored, descriptor, migrate));
  }
  Slot& slot = slots_[StateIdOf(descriptor)] = {
      .keyed = NewKeyedState(context_, timers_, AsStored(descriptor), has_filter_times)};
  keyed_states_.reset();
  return slot.keyed.get();
}

// Checks all groups before it rewrites any.
Status Catalog::Adopt(const std::vector<StoredState>& restored, const StateDescriptor& declared,
                      const Migration& migrate) {
  std::vector<std::pair<const StoredState*, Migration>> rewrites;
  for (const StoredState& stored : restored) {
    WEIR_ASSIGN_OR_RETURN(Migration convert, PlanMigration(stored.descriptor, declared, migrate));
    if (TtlNeedsNewStamps(stored.descriptor.ttl, declared.ttl) &&
        context_.clocks.Stamp(*declared.ttl) == ClockTimes::kUnset) {
      return Error(StatusCode::kInvalidArgument,
                   "state {}: its entries count as written when the TTL is switched on, so call "
                   "AdvanceClock() before declaring it",
                   Quote(FullName(declared)));
    }
    if (convert || TtlNeedsRewrite(stored.descriptor.ttl, declared.ttl, context_.clocks)) {
      rewrites.emplace_back(&stored, std::move(convert));
    }
  }
  if (rewrites.empty()) return {};

  // While its rows have two forms, the state must not lend rules to a drain.
  slots_.erase(StateIdOf(declared));
  keyed_states_.reset();
  for (const auto& [stored, convert] : rewrites) {
    const Status status = RewriteState(context_, *stored, declared, convert);
    if (!status.ok()) {
      return context_.storage.Fail(status.WithContext("state " + Quote(FullName(declared))));
    }
  }
  return {};
}

Result<OperatorState*> Catalog::DeclareOperator(const StateDescriptor& descriptor,
                                                const Migration& migrate) {
  WEIR_ASSIGN_OR_RETURN(const Slot* known, Admit(descriptor));
  if (known != nullptr && known->unkeyed) return known->unkeyed.get();
  const std::vector<OperatorPiece> none;
  WEIR_ASSIGN_OR_RETURN(
      auto state,
      OperatorState::Declare(context_.storage, descriptor,
                             known != nullptr ? known->restored_unkeyed : none, migrate));
  return (slots_[StateIdOf(descriptor)] = {.unkeyed = std::move(state)}).unkeyed.get();
}

Result<const Catalog::Slot*> Catalog::Find(std::string_view owner, std::string_view name) const {
  WEIR_RETURN_IF_ERROR(context_.storage.status());
  const auto slot = slots_.find(StateIdOf(owner, name));
  if (slot != slots_.end()) return &slot->second;
  return Error(StatusCode::kNotFound, "there is no state {}", Quote(FullName(owner, name)));
}

Result<std::vector<StoredState>> Catalog::FindKeyed(std::string_view owner,
                                                    std::string_view name) const {
  WEIR_ASSIGN_OR_RETURN(const Slot* slot, Find(owner, name));
  if (!IsOperatorKind(slot->descriptor().kind)) return StoredFormOf(*slot);
  return Error(StatusCode::kInvalidArgument, "state {} is a {}, and has no keys",
               Quote(FullName(owner, name)), DescribeKind(slot->descriptor().kind));
}

Status Catalog::Amend(const StateDescriptor& descriptor) {
  WEIR_RETURN_IF_ERROR(ValidateDescriptor(descriptor, key_schema_));
  WEIR_ASSIGN_OR_RETURN(const Slot* slot, Find(descriptor.owner, descriptor.name));
  if (!slot->keyed) {
    return Error(StatusCode::kInvalidArgument, "state {} is not a declared keyed state",
                 Quote(FullName(descriptor)));
  }
  const StateDescriptor& known = slot->descriptor();
  StateDescriptor amended = known;
  amended.host_data = descriptor.host_data;
  if (amended.ttl && descriptor.ttl) amended.ttl->duration = descriptor.ttl->duration;
  if (amended != AsStored(descriptor) || TtlNeedsRewrite(known.ttl, amended.ttl, context_.clocks)) {
    return Error(StatusCode::kIncompatible, "state {} is declared as {}, and cannot become {}",
                 Quote(FullName(known)), DescribeState(known), DescribeState(descriptor));
  }
  slot->keyed->Amend(std::move(amended));
  keyed_states_.reset();
  return {};
}

Status Catalog::Drop(std::string_view owner, std::string_view name) {
  WEIR_ASSIGN_OR_RETURN(const Slot* known, Find(owner, name));
  const StateDescriptor descriptor = known->descriptor();
  Status status;
  if (IsTimerKind(descriptor.kind)) {
    // Clearing hides the timers of earlier generations only.
    status = context_.storage.DrainAll().status();
    if (status.ok()) timers_.Clear(StateIdOf(descriptor));
  } else if (!IsOperatorKind(descriptor.kind)) {
    status = EraseState(context_, {descriptor, context_.groups});
  }
  if (!status.ok()) return context_.storage.Fail(status);

  Slot slot = std::move(slots_.extract(StateIdOf(descriptor)).mapped());
  keyed_states_.reset();
  if (slot.keyed) slot.keyed->MarkDropped();
  if (slot.unkeyed) slot.unkeyed->MarkDropped();
  if (slot.keyed || slot.unkeyed) dropped_.push_back(std::move(slot));
  return {};
}

std::vector<StateDescriptor> Catalog::descriptors() const {
  std::vector<StateDescriptor> all;
  all.reserve(slots_.size());
  for (const auto& [id, slot] : slots_) all.push_back(slot.descriptor());
  std::ranges::sort(all, {}, [](const auto& state) { return std::tie(state.owner, state.name); });
  return all;
}

std::vector<StateMetrics> Catalog::metrics() const {
  std::vector<StateMetrics> all;
  for (const auto& [id, slot] : slots_) {
    if (slot.keyed && !IsTimerKind(slot.descriptor().kind)) all.push_back(slot.keyed->metrics());
  }
  std::ranges::sort(all, {}, [](const auto& state) { return std::tie(state.owner, state.name); });
  return all;
}

std::vector<StoredState> Catalog::StoredFormOf(const Slot& slot) const {
  if (!slot.keyed) return slot.restored_keyed;
  return {{slot.keyed->descriptor(), context_.groups, slot.keyed->has_filter_times()}};
}

std::shared_ptr<const std::vector<StoredState>> Catalog::keyed_states() {
  const auto with_filter_times =
      static_cast<std::size_t>(std::ranges::count_if(slots_, [](const auto& slot) {
        return slot.second.keyed && slot.second.keyed->has_filter_times();
      }));
  if (keyed_states_ && with_filter_times == states_with_filter_times_) return keyed_states_;

  auto states = std::make_shared<std::vector<StoredState>>();
  for (const auto& [id, slot] : slots_) {
    std::ranges::move(StoredFormOf(slot), std::back_inserter(*states));
  }
  states_with_filter_times_ = with_filter_times;
  rules_.emplace(*states, key_schema_);
  for (const auto& [id, slot] : slots_) {
    // The host may yet declare it with a longer TTL, and then expects all its entries.
    if (context_.clocks.host_checks_expiry && !slot.keyed) rules_->NeverExpire(id);
  }
  return keyed_states_ = std::move(states);
}

std::shared_ptr<const RowRules> Catalog::rules() {
  keyed_states();
  return rules_->At(context_.clocks.host);
}

std::vector<OperatorPiece> Catalog::ShareOperatorState() {
  std::vector<OperatorPiece> pieces;
  for (auto& [id, slot] : slots_) {
    if (slot.unkeyed) pieces.push_back(slot.unkeyed->Share());
    for (const OperatorPiece& piece : slot.restored_unkeyed) {
      // Every instance holds all of a union list. If each passed it on, it would multiply unused.
      if (piece.descriptor.kind != StateKind::kUnionList || context_.groups.begin == 0) {
        pieces.push_back(piece);
      }
    }
  }
  return pieces;
}

}  // namespace weir
