#include "state/keyed_value.h"

#include <algorithm>

namespace weir {

inline KeyedValue::Value KeyedValue::ReadValue() {
  if (ttl()) return ReadUnderTtl();
  WEIR_RETURN_IF_ERROR(storage_.MakeRoom());
  const Bookmark found = storage_.GetFromMemory(cell().row());
  if (found.row == nullptr) return ReadMissing();
  context_.locator.Remember(id_, found);
  return LendPayload(found.row->row());
}

[[gnu::noinline]] KeyedValue::Value KeyedValue::ReadUnderTtl() { return Read(cell()); }

[[gnu::noinline]] KeyedValue::Value KeyedValue::ReadMissing() {
  std::string_view row;
  WEIR_RETURN_IF_ERROR(storage_.GetMissing(space_, cell().row(), row));
  return LendPayload(row);
}

inline char* KeyedValue::PlaceOfLastRead(std::size_t size) {
  return storage_.DirtyPayload(context_.locator.Recall(id_), size);
}

inline void KeyedValue::Overwrite(char* place, std::string_view value) {
  storage_.Charge(context_.locator.size() + 1 + value.size());
  MoveBytes(value, place);
}

[[gnu::noinline, gnu::flatten]] Status KeyedValue::LookUpAndWrite(std::string_view value) {
  WEIR_RETURN_IF_ERROR(Write(cell(), value));
  return EndWrite();
}

[[gnu::noinline, gnu::flatten]] Result<WriteOutcome> KeyedValue::LookUpAndWrite(
    std::string_view value, const RawWriteFilter& filter,
    const std::optional<std::int64_t>& event_time) {
  return WriteFiltered(cell(), value, filter, event_time);
}

[[gnu::flatten]] Result<std::optional<std::string_view>> RawValueState::Get() const {
  return state_->Call([&]() -> Result<std::optional<std::string_view>> {
    WEIR_RETURN_IF_ERROR(state_->Begin());
    StateContext& context = state_->context_;
    context.read_ahead.BeforeRead(context.locator, state_->id_, state_->storage_.index());
    return state_->ReadValue();
  });
}

[[gnu::flatten]] Status RawValueState::Put(std::string_view value) const {
  return state_->Call([&] {
    WEIR_RETURN_IF_ERROR(state_->BeginWrite(value));
    char* const place = state_->PlaceOfLastRead(value.size());
    if (place == nullptr) return state_->LookUpAndWrite(value);
    state_->Overwrite(place, value);
    return state_->EndWrite();
  });
}

[[gnu::flatten]] Result<WriteOutcome> RawValueState::Put(
    std::string_view value, const RawWriteFilter& filter,
    std::optional<std::int64_t> event_time) const {
  return state_->Call([&]() -> Result<WriteOutcome> {
    WEIR_RETURN_IF_ERROR(state_->BeginWrite(value));
    char* const place = state_->PlaceOfLastRead(value.size());
    if (place == nullptr || filter.clock || filter.judge) {
      return state_->LookUpAndWrite(value, filter, event_time);
    }
    if (filter.skip_equal_bytes && !filter.only_in_memory) state_->storage_.CountMemoryRead();
    if (filter.skip_equal_bytes && SameBytes({place, value.size()}, value)) {
      return state_->Count(WriteOutcome::kUnchanged);
    }
    state_->Overwrite(place, value);
    return state_->Count(WriteOutcome::kWritten);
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
