#include "hot/hot_table.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/check.h"
#include "hot/row_sort.h"

namespace weir {
namespace {

// A move waits for main memory, which costs a short list more than its spare bytes do.
std::size_t RoomToGrow(Role role, const RowPieces& pieces) {
  if (pieces.keep > pieces.head.size()) {
    return std::max(pieces.keep / 2, std::min<std::size_t>(pieces.keep, 256)) + 48;
  }
  return role == Role::kTail && pieces.size() <= 16 ? 2 * pieces.size() : 0;
}

}  // namespace

bool HotTable::KnowsAbsent(const Space& space, const RowKey& key) {
  if (key.role == Role::kPlain) return !space.spilled;
  const std::optional<MemberSet> members = FindMembers(key);
  return members ? members->Covers(key.bytes) : KnowsScope(space, key);
}

HotRow* HotTable::Cache(const Space& space, const RowKey& key, std::string_view row) {
  HotRow* entry = CacheUnasked(key, row);
  watch_.Needed(key.hash);
  if (entry->is_live_member()) OpenMembers(space, key).Add(*entry);
  return entry;
}

HotRow* HotTable::CacheUnasked(const RowKey& key, std::string_view row) {
  HotRow* entry = HotRow::New(arena_, states_, key, row.size());
  Fill(*entry, {.tail = row});
  index_.Insert(entry, key.hash);
  return entry;
}

HotRow* HotTable::Rewrite(const Space& space, const RowKey& key, HotRow* entry,
                          const RowPieces& pieces) {
  if (entry != nullptr && !entry->deleted()) return MakeDirty(key, entry, pieces, Older::kSome);
  const auto older_unless = [&](bool known) {
    return entry != nullptr || known ? Older::kNone : Older::kIfOnDisk;
  };
  if (key.role == Role::kPlain) return MakeDirty(key, entry, pieces, older_unless(!space.spilled));

  MemberSet members = OpenMembers(space, key);
  entry = MakeDirty(key, entry, pieces, older_unless(members.Covers(key.bytes)));
  members.Add(*entry);
  return entry;
}

void HotTable::Erase(const Space& space, const RowKey& key, HotRow* entry,
                     MayBeOnDisk may_be_on_disk) {
  if (entry == nullptr ? KnowsAbsent(space, key) : entry->deleted()) return;
  Older older = entry == nullptr  ? Older::kIfOnDisk
                : IsDirty(*entry) ? entry->older()
                                  : Older::kSome;
  if (entry != nullptr && entry->is_live_member()) {
    MemberSet members = MembersAround(key);
    members.Remove(*entry);
    // An empty set stays for as long as it spares a scan the files.
    if (members.empty() && members.complete() && !space.spilled) {
      Remove(&members.anchor());
    } else if (members.empty() && members.cover().empty() && older != Older::kSome &&
               !may_be_on_disk(key.scope())) {
      Remove(&members.anchor());
      older = Older::kNone;
    }
  }
  // Made and removed within one generation, a row never reaches the disk.
  if (older == Older::kNone || (older == Older::kIfOnDisk && !may_be_on_disk(key.bytes))) {
    if (entry != nullptr) Remove(entry, key.hash);
    return;
  }
  MakeDirty(key, entry, {}, Older::kSome)->set_older(Older::kSome);
  active_deletions_.push_back(key.hash);
}

// Makes the row dirty and gives it the new content, in a new entry if the old one is frozen or of
// the wrong size. `older` counts only if the row is not dirty yet.
HotRow* HotTable::MakeDirty(const RowKey& key, HotRow* entry, const RowPieces& pieces,
                            Older older) {
  const bool was_dirty = entry != nullptr && IsDirty(*entry);
  HotRow* result = entry;
  if (entry == nullptr || !(was_dirty || IsClean(*entry)) || !Fits(*entry, pieces.size())) {
    const bool appends = pieces.keep > pieces.head.size();
    result = HotRow::New(arena_, states_, key, pieces.size() + RoomToGrow(key.role, pieces));
    if (appends) std::memcpy(result->mutable_row(), entry->row().data(), pieces.keep);
  }
  const bool stays_member = entry != nullptr && entry->is_live_member() && pieces.size() > 0;
  Fill(*result, pieces);
  if (result == entry && was_dirty) return result;

  // Until a frozen deletion is drained, only the entry that replaces it hides the row on disk.
  result->set_older(was_dirty                              ? entry->older()
                    : entry != nullptr && !IsClean(*entry) ? Older::kSome
                                                           : older);
  active_.push_back(result);
  result->set_era(Era::OfPlace(first_place_ + active_size_++));
  active_entry_bytes_ += result->footprint();

  if (entry == nullptr) {
    index_.Insert(result, key.hash);
    watch_.Needed(key.hash);
  } else if (result != entry) {
    result->set_referenced(entry->referenced());
    if (stays_member) MembersAround(key).Replace(*entry, *result);
    index_.Replace(entry, result, key.hash);
    Release(entry);
  }
  return result;
}

void HotTable::Remove(HotRow* entry, std::uint32_t hash) {
  index_.Erase(entry, hash);
  Release(entry);
}

// Frees an entry that can no longer be found, as soon as no drain needs it.
void HotTable::Release(HotRow* entry) {
  if (IsDirty(*entry)) {
    HotRow* last = active_.back();
    last->set_era(entry->era());
    active_[PlaceOf(*entry)] = last;
    active_.pop_back();
    --active_size_;
    active_entry_bytes_ -= entry->footprint();
  } else if (!IsClean(*entry)) {
    frozen_.back().orphans.push_back(entry);
    entry->BecomeOrphan();
    return;
  }
  arena_.Free(entry);
}

// REQUIRES: the entry is not frozen.
HotRow* HotTable::Move(HotRow& entry, std::size_t capacity) {
  HotRow::KeyBuffer buffer;
  const RowKey key = entry.row_key(states_, buffer);
  HotRow* moved = HotRow::New(arena_, states_, key, capacity);
  Fill(*moved, {.tail = entry.row()});
  moved->set_referenced(entry.referenced());
  moved->set_older(entry.older());
  moved->set_era(entry.era());
  if (IsDirty(entry)) {
    active_[PlaceOf(entry)] = moved;
    active_entry_bytes_ += moved->footprint() - entry.footprint();
  }
  if (entry.is_live_member()) MembersAround(key).Replace(entry, *moved);
  index_.Replace(&entry, moved, key.hash);
  arena_.Free(&entry);
  return moved;
}

std::size_t HotTable::active_drain_bytes() const {
  constexpr std::size_t kListAndSortBytes = 32;
  return active_size_ * kListAndSortBytes + active_deletions_.size() * sizeof(std::uint32_t);
}

FrozenRows HotTable::DirtyRowsOf(StateId state) {
  RetireCleared(SIZE_MAX);
  std::deque<HotRow*> rows;
  std::ranges::copy_if(active_, std::back_inserter(rows),
                       [&](const HotRow* entry) { return entry->state(states_) == state; });
  if (rows.empty()) return nullptr;
  return [this, entries = std::move(rows)](const Batches& batches) {
    return WriteInKeyOrder(entries, states_, /*new_era=*/std::nullopt, batches);
  };
}

Generation HotTable::Freeze() {
  RetireCleared(SIZE_MAX);  // Else the drain would write them as newer than their clear.
  first_fragment_ = highest_fragment_ + 1;
  const Frozen& frozen = frozen_.emplace_back(Frozen{.number = active_number_,
                                                     .entry_bytes = active_entry_bytes_,
                                                     .drain_bytes = active_drain_bytes(),
                                                     .deletions = std::move(active_deletions_)});
  active_deletions_.clear();
  active_entry_bytes_ = 0;
  frozen_entry_bytes_ += frozen.entry_bytes;
  frozen_drain_bytes_ += frozen.drain_bytes;
  ++active_number_;
  WEIR_CHECK(active_number_ < Era::kLimit);
  first_place_ += std::exchange(active_size_, 0);
  return {.number = frozen.number,
          .has_evicted = std::exchange(has_evicted_, false),
          .rows = [entries = std::exchange(active_, {}), &states = states_,
                   era = Era::OfGeneration(frozen.number)](const Batches& batches) {
            return WriteInKeyOrder(entries, states, era, batches);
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
  if (RetireCleared(8 * std::size_t{kPortion})) return true;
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
  return done > 0 || index_.ResizeSome();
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
    if (HotRow::In(block) == nullptr) return;
    HotRow& entry = *HotRow::In(block);
    const std::uint32_t hash = index_.HashOf(entry);
    WEIR_CHECK(entry.row_size() <= entry.capacity() && entry.era().generation() != active_number_);
    WEIR_CHECK(entry.is_orphan() !=
               (index_.FindIf(hash, [&](const HotRow* e) { return e == &entry; }) != nullptr));
    ++(entry.is_orphan() ? orphans : indexed);
    if (IsDirty(entry)) {
      WEIR_CHECK(!entry.is_orphan() && entry.role() != Role::kAnchor &&
                 active_[PlaceOf(entry)] == &entry);
      WEIR_CHECK(entry.older() == Older::kSome || !entry.deleted());
      ++dirty;
      dirty_bytes += entry.footprint();
    }
    if (entry.is_live_member() && !entry.is_orphan()) {
      ++live_members;
      WEIR_CHECK(index_.Find(entry.key(), hash) == &entry);
    }
    if (entry.role() == Role::kAnchor) in_sets += MemberSet(arena_, entry).CheckInvariants();
  });
  WEIR_CHECK(indexed == index_.size() && live_members == in_sets);
  WEIR_CHECK(dirty == active_.size() && dirty == active_size_ &&
             dirty_bytes == active_entry_bytes_);

  std::size_t undrained_bytes = 0;
  for (const Frozen& frozen : frozen_) {
    orphans -= frozen.orphans.size();
    if (frozen.number > drained_number_) undrained_bytes += frozen.entry_bytes + frozen.drain_bytes;
  }
  WEIR_CHECK(orphans == cleared_.size() && undrained_bytes == frozen_bytes());
}

}  // namespace weir
