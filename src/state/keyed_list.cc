#include "state/keyed_list.h"

#include <algorithm>
#include <utility>

#include "table/list_elements.h"
#include "weir/raw_state.h"

namespace weir {
namespace {

constexpr std::size_t kChunkBytes = 2 << 10;

// An element this large is a chunk at once. In the head it would be stored twice, and would keep
// the heads of many lists, which every append needs, from staying in memory.
constexpr std::size_t kLargeElementBytes = kChunkBytes / 4;
static_assert(kMaxQueuedBytes < kLargeElementBytes);

std::string ChunkSuffix(std::uint64_t number) {
  std::string suffix;
  AppendBigEndian(number, suffix);
  return suffix;
}

}  // namespace

Result<std::optional<Row>> KeyedList::ReadHead(Locator& locator) {
  Result<std::optional<Row>> head = ReadLive(locator.Value(id_).row());
  if (head.ok() && *head && !(*head)->is_list()) return Malformed();
  return head;
}

[[gnu::noinline]] Status KeyedList::Append(Locator& locator, const ListElement& element) {
  std::string& encoded = context_.scratch;
  encoded.clear();
  AppendElement(element, ttl().has_value(), encoded);

  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> stored, ReadHead(locator));
  Row head =
      stored.value_or(Row{.flags = ttl() ? std::uint8_t{Row::kList | Row::kStamped} : Row::kList,
                          .stamp = element.stamp});
  const auto add_chunk = [&](std::string_view elements) {
    storage_.Put(space_, locator.Member(id_, ChunkSuffix(head.chunks)).row(),
                 RowPieces::Of(RowHeader(head).bytes(), elements));
    ++head.chunks;
  };
  const bool large = encoded.size() >= kLargeElementBytes;
  if (!head.payload.empty() && (large || head.payload.size() + encoded.size() > kChunkBytes)) {
    add_chunk(std::exchange(head.payload, {}));
  }
  head.stamp = std::max(head.stamp, element.stamp);
  if (large) {
    add_chunk(encoded);
    encoded.clear();
  }
  const RowHeader header(head);
  storage_.Put(space_, locator.Value(id_).row(),
               {header.bytes(), header.bytes().size() + head.payload.size(), encoded});
  ReleaseIfLarge(encoded);
  return {};
}

Status KeyedList::Enqueue(std::string_view element) {
  RowWrites::Write& write = context_.row_writes.Add(*this, context_.locator);
  write.key = write.locator.Value(id_).row();
  storage_.index().PrefetchBucket(write.key.hash);
  write.set_value(element);
  return context_.row_writes.ApplyIfFull();
}

void KeyedList::Prefetch(const RowWrites::Write& write) const {
  storage_.index().PrefetchEntry(write.key.hash);
}

// With no stamp to raise, the header of a dirty head stays as it is.
[[gnu::flatten]] Status KeyedList::Apply(RowWrites::Write& write) {
  const std::string_view element = write.value();
  char* const added =
      storage_.Extend(write.key, VarintBytes(element.size()) + element.size(), kChunkBytes);
  if (added == nullptr) return Append(write.locator, {element});
  MoveBytes(element, StoreVarint(element.size(), added));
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

Status KeyedList::ForEach(Locator& locator, const auto& visit) {
  WEIR_ASSIGN_OR_RETURN(std::optional<Row> head, ReadHead(locator));
  if (!head) return {};
  const std::string newest(head->payload);  // `visit` may change or evict the head.
  head->payload = newest;

  bool more = true;
  if (head->chunks > 0) {
    const std::string end = ChunkSuffix(head->chunks);
    std::optional<Locator> own;  // `visit` may change the current key.
    if (ttl()) own = locator;
    WEIR_RETURN_IF_ERROR(storage_.ForEachMember(
        space_, locator.Member(id_, {}).row(),
        [&](std::string_view number, std::string_view bytes) -> Result<bool> {
          if (number >= end) return false;
          WEIR_ASSIGN_OR_RETURN(const std::optional<Row> chunk, ParseLive(bytes));
          if (chunk) {
            WEIR_ASSIGN_OR_RETURN(more, VisitLive(*chunk, visit));
          } else {
            WEIR_RETURN_IF_ERROR(EraseIfExpired(own->Member(id_, number).row()));
          }
          return more;
        }));
  }
  return more ? VisitLive(*head, visit).status() : Status();
}

// Else every later scan would step over the chunk again.
Status KeyedList::EraseIfExpired(const RowKey& chunk) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> live, ReadLive(chunk));
  if (!live) storage_.Erase(space_, chunk);
  return {};
}

Status KeyedList::RefreshRow(const RowKey& key, Row row) {
  const std::int64_t stamp = Stamp();
  std::string& elements = context_.scratch;
  elements.clear();
  WEIR_RETURN_IF_ERROR(VisitLive(row, [&](const ListElement& element) {
                         AppendElement({element.bytes, std::max(element.stamp, stamp)}, true,
                                       elements);
                         return Result<bool>(true);
                       }).status());
  if (row.stamp >= stamp && elements == row.payload) return {};
  row.stamp = std::max(row.stamp, stamp);
  storage_.Put(space_, key, RowPieces::Of(RowHeader(row).bytes(), elements));
  return {};
}

Status KeyedList::Refresh(Locator& locator) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> head, ReadHead(locator));
  if (!head) return {};
  WEIR_RETURN_IF_ERROR(RefreshRow(locator.Value(id_).row(), *head));
  if (head->chunks == 0) return {};
  return storage_.ForEachMember(
      space_, locator.Member(id_, {}).row(),
      [&](std::string_view number, std::string_view bytes) -> Result<bool> {
        WEIR_ASSIGN_OR_RETURN(const std::optional<Row> chunk, ParseLive(bytes));
        if (chunk) WEIR_RETURN_IF_ERROR(RefreshRow(locator.Member(id_, number).row(), *chunk));
        return true;
      });
}

// An expired head has only expired chunks, which compaction removes.
Status KeyedList::Clear(Locator& locator) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Row> head, ReadHead(locator));
  if (head) storage_.Erase(space_, locator.Value(id_).row());
  if (!head || head->chunks == 0) return storage_.MakeRoom();
  WEIR_RETURN_IF_ERROR(storage_.ForEachMember(
      space_, locator.Member(id_, {}).row(), [&](std::string_view number, std::string_view) {
        storage_.Erase(space_, locator.Member(id_, number).row());
        return Result<bool>(true);
      }));
  storage_.MarkEmpty(space_, locator.Member(id_, {}).row());
  return {};
}

[[gnu::flatten]] Status RawListState::Append(std::string_view element) const {
  return state_->Call([&] {
    KeyedList& list = *state_;
    WEIR_RETURN_IF_ERROR(list.AdmitWrite(element));
    // If the head may have to be read from disk, a failure should be this call's.
    if (list.MayQueue(element.size()) && !list.space_.spilled) {
      WEIR_RETURN_IF_ERROR(list.Enqueue(element));
    } else {
      WEIR_RETURN_IF_ERROR(list.context_.row_writes.Apply());
      const std::int64_t stamp = list.ttl() ? list.Stamp() : 0;
      WEIR_RETURN_IF_ERROR(list.Append(list.context_.locator, {element, stamp}));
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
        WEIR_RETURN_IF_ERROR(list.Append(list.context_.locator, element));
        WEIR_RETURN_IF_ERROR(list.storage_.MakeRoom());
        return true;
      }));
      return list.Clear(source);
    });
  });
}

}  // namespace weir
