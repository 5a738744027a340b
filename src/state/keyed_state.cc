#include "state/keyed_state.h"

#include <algorithm>

#include "base/error.h"
#include "state/descriptors.h"

namespace weir {

Status TooLarge(std::string_view what, std::size_t size, std::size_t limit) {
  return Error(StatusCode::kLimitExceeded, "a {} of {} bytes is over the limit of {}", what, size,
               limit);
}

KeyedState::KeyedState(StateContext& context, StateDescriptor descriptor, bool has_filter_times)
    : context_(context),
      storage_(context.storage),
      id_(StateIdOf(descriptor)),
      space_(storage_.SpaceOf(id_)),
      has_filter_times_(has_filter_times),
      metrics_{.owner = descriptor.owner, .name = descriptor.name},
      descriptor_(std::move(descriptor)) {}

Status KeyedState::ForEachSource(std::span<const std::string> sources,
                                 FunctionRef<Status(Locator&)> visit) {
  for (const std::string& source : sources) {
    if (source.size() > kMaxKeyBytes) return TooLarge("namespace", source.size(), kMaxKeyBytes);
  }
  const Locator& target = context_.locator;
  for (auto source = sources.begin(); source != sources.end(); ++source) {
    if (*source == target.name_space() || std::find(sources.begin(), source, *source) != source) {
      continue;
    }
    context_.spare_locator.Set(target.group(), target.key(), *source);
    WEIR_RETURN_IF_ERROR(visit(context_.spare_locator));
  }
  return {};
}

Status KeyedState::InState(const Status& failure) const {
  return failure.WithContext("state " + Quote(FullName(descriptor_)));
}

Status KeyedState::Malformed() {
  return storage_.Fail(InState({StatusCode::kCorruption, "a stored row is malformed"}));
}

Status KeyedState::Refusal() const {
  if (!storage_.status().ok()) return storage_.status();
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
