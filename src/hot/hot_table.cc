#include "hot/hot_table.h"

#include <utility>

#include "base/check.h"
#include "hot/row_sort.h"

namespace weir {

bool HotTable::KnowsAbsent(const Space& space, const RowKey& key) {
  const std::optional<MemberSet> members =
      key.role == Role::kPlain ? std::nullopt : FindMembers(key);
  return members ? members->Covers(key.bytes) : !space.spilled;
}

HotRow* HotTable::Cache(const Space& space, const RowKey& key, std::string_view row) {
  HotRow* entry = HotRow::New(arena_, key, row.size());
  Fill(*entry, {.tail = row});
  index_.Insert(entry);
  watch_.Needed(key.hash);
  if (entry->is_live_member()) OpenMembers(space, key).Add(*entry);
  return entry;
}

HotRow* HotTable::Rewrite(const Space& space, const RowKey& key, HotRow* entry,
                          const RowPieces& pieces) {
  if (entry != nullptr && !entry->deleted()) return MakeDirty(key, entry, pieces, /*shadows=*/true);
  if (key.role == Role::kPlain)
    return MakeDirty(key, entry, pieces, entry == nullptr && space.spilled);

  MemberSet members = OpenMembers(space, key);
  entry = MakeDirty(key, entry, pieces, entry == nullptr && !members.Covers(key.bytes));
  members.Add(*entry);
  return entry;
}

void HotTable::Erase(const Space& space, const RowKey& key, HotRow* entry) {
  if (entry == nullptr ? KnowsAbsent(space, key) : entry->deleted()) return;
  if (entry != nullptr && entry->is_live_member()) {
    MemberSet members = MembersAround(key);
    members.Remove(*entry);
    if (members.empty() && members.complete() && !space.spilled) Remove(&members.anchor());
  }
  if (entry != nullptr && IsDirty(*entry) && !entry->shadows) {
    Remove(entry);  // Made and removed within one generation, it never reaches the disk.
    return;
  }
  MakeDirty(key, entry, {}, /*shadows=*/true);
  active_deletions_.push_back(key.hash);
}

// Makes the row dirty and gives it the new content, in a new entry if the old one is frozen or of
// the wrong size. `shadows` counts only if the row is not dirty yet.
HotRow* HotTable::MakeDirty(const RowKey& key, HotRow* entry, const RowPieces& pieces,
                            bool shadows) {
  const bool was_dirty = entry != nullptr && IsDirty(*entry);
  HotRow* result = entry;
  if (entry == nullptr || !(was_dirty || IsClean(*entry)) || !Fits(*entry, pieces.size())) {
    const bool appends = pieces.keep > pieces.head.size();
    const std::size_t room_to_grow = appends ? pieces.keep / 2 + 48 : 0;
    result = HotRow::New(arena_, key, pieces.size() + room_to_grow);
    if (appends) std::memcpy(result->mutable_row(), entry->row().data(), pieces.keep);
  }
  const bool stays_member = entry != nullptr && entry->is_live_member() && pieces.size() > 0;
  Fill(*result, pieces);
  if (result == entry && was_dirty) return result;

  // Until a frozen deletion is drained, only the entry that replaces it hides the row on disk.
  result->shadows = was_dirty ? entry->shadows : shadows || (entry != nullptr && !IsClean(*entry));
  result->generation = active_number_;
  result->position = static_cast<std::uint32_t>(active_.size());
  active_.push_back(result);
  active_entry_bytes_ += result->footprint();

  if (entry == nullptr) {
    index_.Insert(result);
    watch_.Needed(key.hash);
  } else if (result != entry) {
    result->referenced = entry->referenced;
    if (stays_member) MembersAround(key).Replace(*entry, *result);
    index_.Replace(entry, result);
    Release(entry);
  }
  return result;
}

std::optional<MemberSet> HotTable::FindMembers(const RowKey& member) {
  HotRow* anchor = index_.Find(member.scope(), member.scope_hash);
  if (anchor == nullptr) return std::nullopt;
  anchor->referenced = true;
  return MemberSet(arena_, *anchor);
}

MemberSet HotTable::OpenMembers(const Space& space, const RowKey& member) {
  if (const std::optional<MemberSet> members = FindMembers(member)) return *members;
  const RowKey key = {member.scope(), member.scope_hash, Role::kAnchor};
  MemberSet members(arena_, *HotRow::New(arena_, key, MemberSet::BytesWith(0)));
  members.Start(/*complete=*/!space.spilled);
  index_.Insert(&members.anchor());
  return members;
}

// REQUIRES: the member is live and in memory.
MemberSet HotTable::MembersAround(const RowKey& member) {
  HotRow* anchor = index_.Find(member.scope(), member.scope_hash);
  WEIR_CHECK(anchor != nullptr);
  return {arena_, *anchor};
}

void HotTable::SetHorizon(MemberSet& members, std::string_view key) {
  const std::size_t bytes = MemberSet::BytesWith(key.size() - members.anchor().key_size);
  if (bytes > members.anchor().capacity()) members = {arena_, *Move(members.anchor(), bytes)};
  members.SetHorizon(key);
}

void HotTable::Remove(HotRow* entry) {
  index_.Erase(entry);
  Release(entry);
}

// Frees an entry that can no longer be found, as soon as no drain needs it.
void HotTable::Release(HotRow* entry) {
  if (IsDirty(*entry)) {
    HotRow* last = active_.back();
    last->position = entry->position;
    active_[entry->position] = last;
    active_.pop_back();
    active_entry_bytes_ -= entry->footprint();
  } else if (!IsClean(*entry)) {
    frozen_[entry->generation - frozen_.front().number].orphans.push_back(entry);
    entry->orphan = true;
    return;
  }
  arena_.Free(entry);
}

// REQUIRES: the entry is not frozen.
HotRow* HotTable::Move(HotRow& entry, std::size_t capacity) {
  const RowKey key = entry.row_key();
  HotRow* moved = HotRow::New(arena_, key, capacity);
  Fill(*moved, {.tail = entry.row()});
  moved->referenced = entry.referenced;
  moved->shadows = entry.shadows;
  moved->generation = entry.generation;
  moved->position = entry.position;
  if (IsDirty(entry)) {
    active_[entry.position] = moved;
    active_entry_bytes_ += moved->footprint() - entry.footprint();
  }
  if (entry.is_live_member()) MembersAround(key).Replace(entry, *moved);
  index_.Replace(&entry, moved);
  arena_.Free(&entry);
  return moved;
}

std::size_t HotTable::active_drain_bytes() const {
  constexpr std::size_t kListAndSortBytes = 32;
  return active_.size() * kListAndSortBytes + active_deletions_.size() * sizeof(std::uint32_t);
}

Generation HotTable::Freeze() {
  const Frozen& frozen = frozen_.emplace_back(Frozen{.number = active_number_,
                                                     .entry_bytes = active_entry_bytes_,
                                                     .drain_bytes = active_drain_bytes(),
                                                     .deletions = std::move(active_deletions_)});
  active_deletions_.clear();
  active_entry_bytes_ = 0;
  frozen_entry_bytes_ += frozen.entry_bytes;
  frozen_drain_bytes_ += frozen.drain_bytes;
  ++active_number_;
  WEIR_CHECK(active_number_ != 0);
  return {.number = frozen.number,
          .rows = [entries = std::exchange(active_, {})](RowVisitor visit) {
            return VisitInKeyOrder(
                entries, [&](const HotRow& entry) { return visit(entry.key(), entry.row()); });
          }};
}

void HotTable::MarkDrained(std::uint32_t number) {
  while (drained_number_ < number) {
    const Frozen& frozen = frozen_[++drained_number_ - frozen_.front().number];
    frozen_entry_bytes_ -= frozen.entry_bytes;
    frozen_drain_bytes_ -= frozen.drain_bytes;
  }
}

bool HotTable::RetireSome() {
  constexpr int kPortion = 32;
  constexpr int kLookAhead = 8;
  int done = 0;
  for (; done < kPortion && !frozen_.empty() && frozen_.front().number <= drained_number_; ++done) {
    Frozen& frozen = frozen_.front();
    if (!frozen.orphans.empty()) {
      if (frozen.orphans.size() > kLookAhead) __builtin_prefetch(frozen.orphans.end()[-kLookAhead]);
      arena_.Free(frozen.orphans.back());
      frozen.orphans.pop_back();
    } else if (!frozen.deletions.empty()) {
      HotRow* deletion = index_.FindIf(frozen.deletions.back(), [&](const HotRow* entry) {
        return entry->deleted() && IsClean(*entry);
      });
      if (deletion != nullptr) Remove(deletion);
      frozen.deletions.pop_back();
    } else {
      frozen_.pop_front();
    }
  }
  index_.Shrink();
  return done > 0;
}

void HotTable::CheckInvariants() {
  arena_.CheckInvariants();
  std::size_t indexed = 0;
  std::size_t dirty = 0;
  std::size_t dirty_bytes = 0;
  std::size_t live_members = 0;
  std::size_t in_sets = 0;
  std::size_t orphans = 0;
  arena_.ForEach([&](Arena::Block& block) {
    if (block.kind != kRowBlock) return;
    auto& entry = static_cast<HotRow&>(block);
    WEIR_CHECK(entry.row_size <= entry.capacity() && entry.generation <= active_number_);
    WEIR_CHECK(entry.orphan == (index_.Find(entry.key(), entry.hash) != &entry));
    ++(entry.orphan ? orphans : indexed);
    if (IsDirty(entry)) {
      WEIR_CHECK(!entry.orphan && entry.role != Role::kAnchor && active_[entry.position] == &entry);
      WEIR_CHECK(entry.shadows || !entry.deleted());
      ++dirty;
      dirty_bytes += entry.footprint();
    }
    if (entry.is_live_member() && !entry.orphan) ++live_members;
    if (entry.role == Role::kAnchor) in_sets += MemberSet(arena_, entry).CheckInvariants();
  });
  WEIR_CHECK(indexed == index_.size() && live_members == in_sets);
  WEIR_CHECK(dirty == active_.size() && dirty_bytes == active_entry_bytes_);

  std::size_t undrained_bytes = 0;
  for (const Frozen& frozen : frozen_) {
    orphans -= frozen.orphans.size();
    if (frozen.number > drained_number_) undrained_bytes += frozen.entry_bytes + frozen.drain_bytes;
  }
  WEIR_CHECK(orphans == 0 && undrained_bytes == frozen_bytes());
}

}  // namespace weir
