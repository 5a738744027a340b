#include "state/keyed_state.h"

#include <algorithm>

#include "base/error.h"
#include "state/descriptors.h"

namespace weir {

Status TooLarge(std::string_view what, std::size_t size, std::size_t limit) {
  return Error(StatusCode::kLimitExceeded, "a {} of {} bytes is over the limit of {}", what, size,
               limit);
}

KeyedState::KeyedState(StateContext& context, StateDescriptor descriptor, bool has_clocks)
    : context_(context),
      store_(context.store),
      id_(StateIdOf(descriptor)),
      space_(store_.SpaceOf(id_)),
      has_clocks_(has_clocks),
      metrics_{.owner = descriptor.owner, .name = descriptor.name},
      descriptor_(std::move(descriptor)) {}

Status KeyedState::ForEachSource(std::span<const std::string> sources,
                                 FunctionRef<Status(Scope&)> visit) {
  for (const std::string& source : sources) {
    if (source.size() > kMaxKeyBytes) return TooLarge("namespace", source.size(), kMaxKeyBytes);
  }
  const Scope& target = context_.scope;
  for (auto source = sources.begin(); source != sources.end(); ++source) {
    if (*source == target.name_space() || std::find(sources.begin(), source, *source) != source) {
      continue;
    }
    context_.spare_scope.Set(target.group(), target.key(), *source);
    WEIR_RETURN_IF_ERROR(visit(context_.spare_scope));
  }
  return {};
}

Status KeyedState::InState(const Status& failure) const {
  return failure.WithContext("state " + Quote(FullName(descriptor_)));
}

Status KeyedState::Malformed() {
  return store_.Fail(InState({StatusCode::kCorruption, "a stored row is malformed"}));
}

Status KeyedState::Refusal() const {
  if (!store_.status().ok()) return store_.status();
  if (dropped_) return InState({StatusCode::kNotFound, "it has been dropped"});
  return InState({StatusCode::kInvalidArgument, "there is no current key; call SetKey() first"});
}

Status KeyedState::ClockIsUnset() const {
  return InState({StatusCode::kInvalidArgument,
                  ttl()->domain == TimeDomain::kEventTime
                      ? "its TTL needs a time; call SetEventTime() or AdvanceClock() first"
                      : "its TTL needs processing time; call AdvanceClock() first"});
}

}  // namespace weir
