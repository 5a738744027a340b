#include "state/keyed_list.h"

#include <absl/container/fixed_array.h>

#include <algorithm>
#include <utility>

#include "table/list_elements.h"
#include "weir/raw_state.h"

namespace weir {
namespace {

// A fragment grows by copying, and is read and kept whole.
constexpr std::size_t kFragmentBytes = 8 << 10;

}  // namespace

[[gnu::noinline]] void KeyedList::Append(Locator& locator, const ListElement& element) {
  std::string& encoded = context_.scratch;
  encoded.clear();
  AppendElement(element, ttl().has_value(), encoded);

  const RowKey list = locator.List(id_);
  storage_.index().PrefetchBucket(list.scope_hash);
  const std::optional<Storage::Tail> tail = storage_.FindTail(list);
  const bool joins = tail && tail->is_open && tail->row.size() + encoded.size() <= kFragmentBytes;
  Row row = {.flags = ttl() ? std::uint8_t{Row::kList | Row::kStamped} : Row::kList,
             .stamp = element.stamp};
  if (joins && ttl()) row.stamp = std::max(row.stamp, StampOf(tail->row));
  const RowHeader header(row);
  if (joins) {
    storage_.PutTail(space_, list, {header.bytes(), tail->row.size(), encoded});
  } else {
    storage_.StartTail(space_, list, RowPieces::Of(header.bytes(), encoded));
  }
  ReleaseIfLarge(encoded);
}

Status KeyedList::Enqueue(std::string_view element) {
  RowWrites::Write& write = context_.row_writes.Add(*this, context_.locator);
  write.key = write.locator.List(id_);
  storage_.index().PrefetchBucket(write.key.hash);
  write.set_value(element);
  return context_.row_writes.ApplyIfFull();
}

void KeyedList::Prefetch(const RowWrites::Write& write) const {
  // A list without a tail may have other rows.
  const HashIndex& index = storage_.index();
  if (!index.PrefetchEntry(write.key.hash)) index.PrefetchBucket(write.key.scope_hash);
}

// With no stamp to raise, the header of an open tail stays as it is.
[[gnu::flatten]] Status KeyedList::Apply(RowWrites::Write& write) {
  const std::string_view element = write.value();
  const std::size_t bytes = VarintBytes(element.size()) + element.size();
  if (char* const added = storage_.ExtendTail(write.key, bytes, kFragmentBytes)) {
    MoveBytes(element, StoreVarint(element.size(), added));
  } else {
    Append(write.locator, {element});
  }
  return {};
}

Result<bool> KeyedList::VisitLive(const Row& row, const auto& visit) {
  ListElements elements(row, cutoff());
  for (ListElement element; elements.Next(element);) {
    WEIR_ASSIGN_OR_RETURN(const bool more, visit(element));
    if (!more) return false;
  }
  if (!elements.ok()) return Malformed();
  return true;
}

// `visit` takes the suffix and live row of a fragment.
Status KeyedList::ForEachFragment(Locator& locator, const auto& visit) {
  // Copies, as `visit` may change or evict the tail, and change the current key.
  const std::optional<Storage::Tail> tail = storage_.FindTail(locator.List(id_));
  const std::string end = tail ? std::string(tail->suffix) : storage_.SuffixOfNextFragment();
  const std::string_view tail_row = tail ? tail->row : std::string_view();
  absl::FixedArray<char, 512> newest(tail_row.size());
  MoveBytes(tail_row, newest.data());
  const auto read = [&](std::string_view bytes) -> Result<std::optional<Row>> {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row, ParseLive(bytes));
    if (row && !row->is_list()) return Malformed();
    return row;
  };

  bool more = true;
  if (tail && tail->is_alone) {
    storage_.CountMemoryRead();
  } else {
    Locator own = locator;
    const RowKey list = own.List(id_);
    const auto visit_member = [&](std::string_view suffix, std::string_view bytes) -> Result<bool> {
      if (suffix >= end) return false;
      WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row, read(bytes));
      if (row) {
        WEIR_ASSIGN_OR_RETURN(more, visit(suffix, *row));
        return more;
      }
      // Else every later scan would step over it again. It may have been refreshed since.
      const RowKey key = own.Member(id_, static_cast<Tag>(suffix[0]), suffix.substr(1));
      WEIR_ASSIGN_OR_RETURN(const std::optional<Row> live, ReadLive(key));
      if (!live) storage_.Erase(space_, key);
      return true;
    };
    WEIR_RETURN_IF_ERROR(storage_.ForEachMember(space_, own.Member(id_, Tag::kMember, {}),
                                                Storage::Direction::kForwards, std::nullopt,
                                                visit_member, &list));
  }
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row, read({newest.data(), newest.size()}));
  return more && row ? visit(end, *row).status() : Status();
}

Status KeyedList::ForEach(Locator& locator, const auto& visit) {
  return ForEachFragment(locator,
                         [&](std::string_view, const Row& row) { return VisitLive(row, visit); });
}

Status KeyedList::Refresh(Locator& locator) {
  const std::int64_t stamp = Stamp();
  return ForEachFragment(locator, [&](std::string_view suffix, Row row) -> Result<bool> {
    std::string& elements = context_.scratch;
    elements.clear();
    WEIR_RETURN_IF_ERROR(VisitLive(row, [&](const ListElement& element) {
                           AppendElement({element.bytes, std::max(element.stamp, stamp)}, true,
                                         elements);
                           return Result<bool>(true);
                         }).status());
    if (row.stamp >= stamp && elements == row.payload) return true;
    row.stamp = std::max(row.stamp, stamp);
    const RowHeader header(row);
    const RowPieces pieces = RowPieces::Of(header.bytes(), elements);
    const RowKey list = locator.List(id_);
    if (const auto tail = storage_.FindTail(list); tail && tail->suffix == suffix) {
      storage_.PutTail(space_, list, pieces);
    } else {
      storage_.Put(space_, locator.Member(id_, static_cast<Tag>(suffix[0]), suffix.substr(1)),
                   pieces);
    }
    return true;
  });
}

Status KeyedList::Clear(Locator& locator) {
  storage_.Clear(space_, locator.List(id_));
  return storage_.MakeRoom();
}

[[gnu::flatten]] Status RawListState::Append(std::string_view element) const {
  return state_->Call([&] {
    KeyedList& list = *state_;
    WEIR_RETURN_IF_ERROR(list.AdmitWrite(element));
    if (list.MayQueue(element.size())) {
      WEIR_RETURN_IF_ERROR(list.Enqueue(element));
    } else {
      WEIR_RETURN_IF_ERROR(list.context_.row_writes.Apply());
      const std::int64_t stamp = list.ttl() ? list.Stamp() : 0;
      list.Append(list.context_.locator, {element, stamp});
    }
    return list.EndWrite();
  });
}

Status RawListState::ForEach(FunctionRef<bool(std::string_view element)> visit) const {
  return state_->Call([&] {
    KeyedList& list = *state_;
    WEIR_RETURN_IF_ERROR(list.Begin());
    WEIR_RETURN_IF_ERROR(list.storage_.MakeRoom());
    if (list.RefreshesOnRead()) WEIR_RETURN_IF_ERROR(list.Refresh(list.context_.locator));
    return list.ForEach(list.context_.locator, [&](const ListElement& element) {
      return Result<bool>(visit(element.bytes));
    });
  });
}

Result<bool> RawListState::IsInMemory() const {
  return state_->Call([&]() -> Result<bool> {
    KeyedList& list = *state_;
    WEIR_RETURN_IF_ERROR(list.CheckKeyIsSet());
    WEIR_RETURN_IF_ERROR(list.context_.row_writes.Apply());
    const RowKey key = list.context_.locator.List(list.id_);
    const std::optional<Storage::Tail> tail = list.storage_.FindTail(key);
    return (tail && tail->is_alone) || list.storage_.HasAllMembers(list.space_, key);
  });
}

Status RawListState::Clear() const {
  return state_->Call([&] {
    WEIR_RETURN_IF_ERROR(state_->Begin());
    return state_->Clear(state_->context_.locator);
  });
}

Status RawListState::MergeNamespaces(std::span<const std::string> sources) const {
  return state_->Call([&] {
    KeyedList& list = *state_;
    WEIR_RETURN_IF_ERROR(list.Begin());
    return list.ForEachSource(sources, [&](Locator& source) -> Status {
      WEIR_RETURN_IF_ERROR(list.ForEach(source, [&](const ListElement& element) -> Result<bool> {
        list.Append(list.context_.locator, element);
        WEIR_RETURN_IF_ERROR(list.storage_.MakeRoom());
        return true;
      }));
      return list.Clear(source);
    });
  });
}

}  // namespace weir
