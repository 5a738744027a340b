#include "state/keyed_map.h"

namespace weir {

Status KeyedMap::Enqueue(RowChange::Kind kind, std::string_view map_key, std::string_view value) {
  RowWrites::Write& write = context_.row_writes.Add(*this, context_.locator);
  write.key = write.locator.Entry(id_, map_key).row();
  storage_.index().PrefetchBucket(write.key.hash);
  storage_.index().PrefetchBucket(write.key.scope_hash);  // A new entry joins its MemberSet.
  write.kind = kind;
  write.set_value(value);
  if (ttl()) write.stamp = Stamp();
  return context_.row_writes.ApplyIfFull();
}

void KeyedMap::Prefetch(const RowWrites::Write& write) const {
  storage_.index().PrefetchEntry(write.key.hash);
  storage_.index().PrefetchEntry(write.key.scope_hash);
}

void KeyedMap::PrefetchFurther(const RowWrites::Write& write) const {
  storage_.PrefetchMembers(write.key);
}

Status KeyedMap::Apply(RowWrites::Write& write) {
  if (write.kind == RowChange::Kind::kErase) {
    storage_.Erase(space_, write.key);
    return {};
  }
  if (write.kind == RowChange::Kind::kPutIfChanged) {
    if (!storage_.PutIfChanged(space_, write.key, write.value())) {
      ++metrics_.skipped_unchanged;
      return {};
    }
    const std::size_t map_key_size = write.key.bytes.size() - write.key.scope_size - 1;
    CountWritten(write.locator.key().size() + map_key_size + write.value_size);
    return {};
  }
  const RowHeader header(ttl() ? Row{.flags = Row::kStamped, .stamp = write.stamp} : Row());
  storage_.Put(space_, write.key, RowPieces::Of(header.bytes(), write.value()));
  return {};
}

[[gnu::flatten]] Result<std::optional<std::string_view>> RawMapState::Get(
    std::string_view map_key) const {
  return state_->Call([&]() -> Result<std::optional<std::string_view>> {
    WEIR_RETURN_IF_ERROR(state_->CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(state_->Begin());
    return state_->Read(state_->cell(map_key));
  });
}

[[gnu::flatten]] Status RawMapState::Put(std::string_view map_key, std::string_view value) const {
  return state_->Call([&] {
    KeyedMap& map = *state_;
    WEIR_RETURN_IF_ERROR(map.CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(map.AdmitWrite(value, map_key.size()));
    if (map.MayQueueChange(map_key.size() + value.size())) {
      WEIR_RETURN_IF_ERROR(map.Enqueue(RowChange::Kind::kPut, map_key, value));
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

[[gnu::flatten]] Status RawMapState::PutIfChanged(std::string_view map_key,
                                                  std::string_view value) const {
  return state_->Call([&] {
    KeyedMap& map = *state_;
    WEIR_RETURN_IF_ERROR(map.CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(map.AdmitWrite(value, map_key.size()));
    if (map.MayQueue(map_key.size() + value.size())) {
      WEIR_RETURN_IF_ERROR(map.Enqueue(RowChange::Kind::kPutIfChanged, map_key, value));
      return map.storage_.MakeRoom();
    }
    WEIR_RETURN_IF_ERROR(map.context_.row_writes.Apply());
    const RawWriteFilter filter = {.skip_equal_bytes = true, .only_in_memory = true};
    return map.WriteFiltered(map.cell(map_key), value, filter, {}).status();
  });
}

Status RawMapState::Remove(std::string_view map_key) const {
  return state_->Call([&] {
    KeyedMap& map = *state_;
    WEIR_RETURN_IF_ERROR(map.CheckKey(map_key));
    WEIR_RETURN_IF_ERROR(map.Admit());
    if (map.MayQueueChange(map_key.size())) {
      WEIR_RETURN_IF_ERROR(map.Enqueue(RowChange::Kind::kErase, map_key, {}));
    } else {
      WEIR_RETURN_IF_ERROR(map.context_.row_writes.Apply());
      map.Erase(map.cell(map_key));
    }
    return map.storage_.MakeRoom();
  });
}

Status KeyedMap::ForEach(std::string_view from, std::optional<std::string_view> to,
                         Storage::Direction direction, RawMapState::Visitor visit) {
  const bool forwards = direction == Storage::Direction::kForwards;
  WEIR_RETURN_IF_ERROR(CheckKey(forwards ? from : to.value_or("")));
  WEIR_RETURN_IF_ERROR(Begin());
  // Side rows lie behind the entries.
  std::string end(1, static_cast<char>(forwards && !to ? Tag::kValue : Tag::kMember));
  end += forwards ? to.value_or("") : from;
  // An entry that is to be judged or refreshed needs a look-up of its own, and `visit` may change
  // the current key.
  std::optional<Locator> locator;
  if (ttl() && (!context_.clocks.host_checks_expiry || RefreshesOnRead())) {
    locator = context_.locator;
  }
  std::string value;

  const RowKey start = forwards || to
                           ? context_.locator.Member(id_, Tag::kMember, forwards ? from : *to)
                           : context_.locator.Member(id_, Tag::kValue, {});
  return storage_.ForEachMember(
      space_, start, direction, end,
      [&](std::string_view suffix, std::string_view row) -> Result<bool> {
        const std::string_view map_key = suffix.substr(1);
        if (!ttl()) return visit(map_key, PlainPayload(row));
        if (!locator) {
          WEIR_ASSIGN_OR_RETURN(const std::optional<Row> stored, ParseLive(row));
          return !stored || visit(map_key, stored->payload);
        }
        WEIR_RETURN_IF_ERROR(CheckOpen());
        const Cell entry = locator->Entry(id_, map_key);
        WEIR_ASSIGN_OR_RETURN(const auto live, Read(entry));
        if (!live) Erase(entry);  // Else every later scan would step over it again.
        return !live || visit(map_key, value = *live);
      });
}

Status RawMapState::ForEach(std::string_view from, std::optional<std::string_view> to,
                            Visitor visit) const {
  return state_->Call(
      [&] { return state_->ForEach(from, to, Storage::Direction::kForwards, visit); });
}

Status RawMapState::ForEachBackwards(std::string_view from, std::optional<std::string_view> to,
                                     Visitor visit) const {
  return state_->Call(
      [&] { return state_->ForEach(from, to, Storage::Direction::kBackwards, visit); });
}

Status RawMapState::Clear() const {
  return state_->Call([&] {
    WEIR_RETURN_IF_ERROR(state_->Begin());
    state_->storage_.Clear(state_->space_, state_->cell({}).row());
    return state_->storage_.MakeRoom();
  });
}

}  // namespace weir
