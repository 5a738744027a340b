#include "state/keyed_map.h"

namespace weir {

Status KeyedMap::Enqueue(std::string_view map_key, std::string_view value) {
  RowWrites::Write& write = context_.row_writes.Add(*this, context_.locator);
  write.key = write.locator.Member(id_, map_key).row();
  storage_.index().PrefetchBucket(write.key.hash);
  storage_.index().PrefetchBucket(write.key.scope_hash);  // A new entry joins its MemberSet.
  write.set_value(value);
  return context_.row_writes.ApplyIfFull();
}

void KeyedMap::Prefetch(const RowWrites::Write& write) const {
  storage_.index().PrefetchEntry(write.key.hash);
  storage_.index().PrefetchEntry(write.key.scope_hash);
}

Status KeyedMap::Apply(RowWrites::Write& write) {
  storage_.Put(space_, write.key, RowPieces::Of(kPlainHeader, write.value()));
  return {};
}

[[gnu::flatten]] Result<std::optional<std::string_view>> RawMapState::Get(
    std::string_view map_key) const {
  return state_->Call([&]() -> Result<std::optional<std::string_view>> {
    WEIR_RETURN_IF_ERROR(state_->CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(state_->Begin());
    return state_->ReadAndLend(state_->cell(map_key));
  });
}

[[gnu::flatten]] Status RawMapState::Put(std::string_view map_key, std::string_view value) const {
  return state_->Call([&] {
    KeyedMap& map = *state_;
    WEIR_RETURN_IF_ERROR(map.CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(map.AdmitWrite(value, map_key.size()));
    if (map.MayQueue(map_key.size() + value.size())) {
      WEIR_RETURN_IF_ERROR(map.Enqueue(map_key, value));
    } else {
      WEIR_RETURN_IF_ERROR(map.context_.row_writes.Apply());
      WEIR_RETURN_IF_ERROR(map.Write(map.cell(map_key), value));
    }
    return map.EndWrite();
  });
}

[[gnu::flatten]] Result<WriteOutcome> RawMapState::Put(
    std::string_view map_key, std::string_view value, const RawWriteFilter& filter,
    std::optional<std::int64_t> event_time) const {
  return state_->Call([&]() -> Result<WriteOutcome> {
    WEIR_RETURN_IF_ERROR(state_->CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(state_->BeginWrite(value, map_key.size()));
    return state_->WriteFiltered(state_->cell(map_key), value, filter, event_time);
  });
}

Status RawMapState::Remove(std::string_view map_key) const {
  return state_->Call([&] {
    WEIR_RETURN_IF_ERROR(state_->CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(state_->Begin());
    state_->Erase(state_->cell(map_key));
    return state_->storage_.MakeRoom();
  });
}

Status RawMapState::ForEach(std::string_view from, std::optional<std::string_view> to,
                            Visitor visit) const {
  return state_->Call([&] {
    KeyedMap& map = *state_;
    WEIR_RETURN_IF_ERROR(map.CheckKey(from));
    WEIR_RETURN_IF_ERROR(map.Begin());
    const std::optional<std::string> end(to);
    // Under a TTL each entry needs a look-up of its own, and `visit` may change the current key.
    std::optional<Locator> locator;
    if (map.ttl()) locator = map.context_.locator;
    std::string value;

    return map.storage_.ForEachMember(
        map.space_, map.cell(from).row(),
        [&](std::string_view map_key, std::string_view row) -> Result<bool> {
          if (end && map_key >= *end) return false;
          if (!locator) return visit(map_key, PlainPayload(row));
          WEIR_RETURN_IF_ERROR(map.CheckOpen());
          const Cell cell = locator->Member(map.id_, map_key);
          WEIR_ASSIGN_OR_RETURN(const auto live, map.Read(cell));
          if (!live) map.Erase(cell);  // Else every later scan would step over it again.
          return !live || visit(map_key, value = *live);
        });
  });
}

Status RawMapState::Clear() const {
  return state_->Call([&]() -> Status {
    KeyedMap& map = *state_;
    WEIR_RETURN_IF_ERROR(map.Begin());
    WEIR_RETURN_IF_ERROR(map.storage_.ForEachMember(
        map.space_, map.cell({}).row(), [&](std::string_view map_key, std::string_view) {
          map.Erase(map.cell(map_key));
          return Result<bool>(true);
        }));
    map.storage_.MarkEmpty(map.space_, map.cell({}).row());
    return {};
  });
}

}  // namespace weir
