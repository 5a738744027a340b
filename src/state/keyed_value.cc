#include "state/keyed_value.h"

#include <algorithm>

namespace weir {

[[gnu::flatten]] Result<std::optional<std::string_view>> RawValueState::Get() const {
  return state_->Call([&]() -> Result<std::optional<std::string_view>> {
    WEIR_RETURN_IF_ERROR(state_->Begin());
    StateContext& context = state_->context_;
    context.read_ahead.BeforeRead(context.locator, state_->id_, state_->storage_.index());
    return state_->Read(state_->cell());
  });
}

[[gnu::flatten]] Status RawValueState::Put(std::string_view value) const {
  return state_->Call([&] {
    WEIR_RETURN_IF_ERROR(state_->BeginWrite(value));
    WEIR_RETURN_IF_ERROR(state_->Write(state_->cell(), value));
    return state_->EndWrite();
  });
}

[[gnu::flatten]] Result<WriteOutcome> RawValueState::Put(
    std::string_view value, const RawWriteFilter& filter,
    std::optional<std::int64_t> event_time) const {
  return state_->Call([&]() -> Result<WriteOutcome> {
    WEIR_RETURN_IF_ERROR(state_->BeginWrite(value));
    return state_->WriteFiltered(state_->cell(), value, filter, event_time);
  });
}

Result<std::optional<std::int64_t>> RawValueState::FilterTime(std::uint8_t clock) const {
  return state_->Call([&]() -> Result<std::optional<std::int64_t>> {
    WEIR_RETURN_IF_ERROR(state_->Begin());
    return state_->ReadFilterTime(state_->cell(), clock);
  });
}

Status RawValueState::Clear() const {
  return state_->Call([&] {
    WEIR_RETURN_IF_ERROR(state_->Begin());
    state_->Erase(state_->cell());
    return state_->storage_.MakeRoom();
  });
}

Status RawValueState::MergeNamespaces(
    std::span<const std::string> sources,
    FunctionRef<Status(std::string& into, std::string_view from)> merge) const {
  return state_->Call([&]() -> Status {
    KeyedValue& state = *state_;
    WEIR_RETURN_IF_ERROR(state.Begin());
    std::optional<std::string> merged;
    std::int64_t latest = state.context_.clocks.event_time;
    bool found_source = false;
    const auto fold = [&](Locator& locator) -> Status {
      WEIR_ASSIGN_OR_RETURN(const auto found, state.Find(locator.Value(state.id_)));
      if (!found) return {};
      found_source = &locator != &state.context_.locator;
      latest = std::max(latest, found->refreshed);
      if (merged) return merge(*merged, found->row.payload);
      merged = found->row.payload;
      return {};
    };
    WEIR_RETURN_IF_ERROR(fold(state.context_.locator));
    WEIR_RETURN_IF_ERROR(state.ForEachSource(sources, fold));
    if (!found_source) return state.storage_.MakeRoom();

    // Under a TTL in event time, the result lives as long as any of its parts would have.
    std::swap(state.context_.clocks.event_time, latest);
    const Status written = Put(*merged);
    std::swap(state.context_.clocks.event_time, latest);
    WEIR_RETURN_IF_ERROR(written);
    return state.ForEachSource(sources, [&](Locator& source) {
      state.Erase(source.Value(state.id_));
      return state.storage_.MakeRoom();
    });
  });
}

}  // namespace weir
