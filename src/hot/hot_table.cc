#include "hot/hot_table.h"

#include <utility>

#include "base/check.h"
#include "hot/member_set.h"

namespace weir {

HotTable::HotTable() : active_(std::make_shared<Generation>()) {}

HotTable::~HotTable() {
  for (std::size_t number = 0; number < index_.bucket_count(); ++number) {
    index_.PrefetchEntries(number + 4);
    for (HotRow* entry : index_.bucket(number).entries) {
      if (entry != nullptr) Free(entry);
    }
  }
  for (const Frozen& frozen : frozen_) {
    for (HotRow* orphan : frozen.orphans) Free(orphan);
  }
}

bool HotTable::KnowsAbsent(const Space& space, const RowKey& key) const {
  const MemberSet* collection = key.role == Role::kPlain ? nullptr : FindMembers(key);
  return collection != nullptr ? collection->Covers(key.bytes) : !space.spilled;
}

HotRow* HotTable::Cache(const Space& space, const RowKey& key, std::string_view row) {
  HotRow* entry = Allocate(key.bytes, key.hash, key.role, row.size());
  Fill(*entry, {.tail = row});
  index_.Insert(entry);
  if (entry->ordered() && !entry->deleted()) Join(OpenMembers(space, key), entry);
  return entry;
}

HotRow* HotTable::Rewrite(const Space& space, const RowKey& key, HotRow* entry,
                          const RowPieces& pieces) {
  if (entry != nullptr && !entry->deleted()) return MakeDirty(key, entry, pieces, /*shadows=*/true);
  if (key.role == Role::kPlain)
    return MakeDirty(key, entry, pieces, entry == nullptr && space.spilled);

  MemberSet& collection = OpenMembers(space, key);
  entry = MakeDirty(key, entry, pieces, entry == nullptr && !collection.Covers(key.bytes));
  Join(collection, entry);
  return entry;
}

void HotTable::Erase(const Space& space, const RowKey& key, HotRow* entry) {
  if (entry == nullptr ? KnowsAbsent(space, key) : entry->deleted()) return;
  if (entry != nullptr && entry->ordered()) {
    MemberSet& collection = *entry->collection();
    collection.Remove(entry);
    if (collection.empty() && collection.complete() && !space.spilled) Remove(collection.anchor());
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
    result = Allocate(key.bytes, key.hash, key.role, pieces.size() + room_to_grow);
    if (appends) std::memcpy(result->mutable_row(), entry->row().data(), pieces.keep);
  }
  const bool stays_member =
      entry != nullptr && entry->ordered() && !entry->deleted() && pieces.size() > 0;
  Fill(*result, pieces);
  if (result == entry && was_dirty) return result;

  // Until a frozen deletion is drained, only the entry that replaces it hides the row on disk.
  result->shadows = was_dirty ? entry->shadows : shadows || (entry != nullptr && !IsClean(*entry));
  result->generation = active_number_;
  result->position = static_cast<std::uint32_t>(active_->entries.size());
  active_->entries.push_back(result);
  active_entry_bytes_ += result->footprint();

  if (entry == nullptr) {
    index_.Insert(result);
  } else if (result != entry) {
    result->referenced = entry->referenced;
    if (stays_member) {
      MemberSet* collection = entry->collection();
      result->set_collection(collection);
      collection->Replace(entry, result);
    }
    index_.Replace(entry, result);
    Release(entry);
  }
  return result;
}

MemberSet* HotTable::FindMembers(const RowKey& member) const {
  HotRow* anchor = index_.Find(member.scope(), member.scope_hash);
  if (anchor == nullptr) return nullptr;
  anchor->referenced = true;
  return anchor->collection();
}

MemberSet& HotTable::OpenMembers(const Space& space, const RowKey& member) {
  if (MemberSet* collection = FindMembers(member)) return *collection;
  // It takes the place of the anchor's row, so that both come from main memory together.
  std::size_t room = sizeof(MemberSet) + alignof(MemberSet) - 1;
  HotRow* anchor = Allocate(member.scope(), member.scope_hash, Role::kAnchor, room);
  void* place = anchor->mutable_row();
  auto* collection = new (std::align(alignof(MemberSet), sizeof(MemberSet), place, room))
      MemberSet(anchor, /*complete=*/!space.spilled);
  anchor->set_collection(collection);
  index_.Insert(anchor);
  return *collection;
}

void HotTable::Join(MemberSet& collection, HotRow* entry) {
  entry->set_collection(&collection);
  collection.Add(entry);
}

HotRow* HotTable::Allocate(std::string_view key, std::uint32_t hash, Role role,
                           std::size_t capacity) {
  HotRow* entry = HotRow::New(key, hash, role, capacity);
  entry_bytes_ += entry->footprint();
  return entry;
}

void HotTable::Remove(HotRow* entry) {
  index_.Erase(entry);
  Release(entry);
}

// Frees an entry that can no longer be found, as soon as no drain needs it.
void HotTable::Release(HotRow* entry) {
  if (IsDirty(*entry)) {
    HotRow* last = active_->entries.back();
    last->position = entry->position;
    active_->entries[entry->position] = last;
    active_->entries.pop_back();
    active_entry_bytes_ -= entry->footprint();
  } else if (!IsClean(*entry)) {
    frozen_[entry->generation - frozen_.front().number].orphans.push_back(entry);
    return;
  }
  Free(entry);
}

void HotTable::Free(HotRow* entry) {
  entry_bytes_ -= entry->footprint();
  if (entry->role == Role::kAnchor) std::destroy_at(entry->collection());
  HotRow::Delete(entry);
}

std::size_t HotTable::active_drain_bytes() const {
  constexpr std::size_t kListAndSortBytes = 32;
  return active_->entries.size() * kListAndSortBytes +
         active_deletions_.size() * sizeof(std::uint32_t) +
         (active_->write_through ? active_->write_through->bytes() : 0);
}

std::shared_ptr<Generation> HotTable::Freeze() {
  const Frozen& frozen = frozen_.emplace_back(Frozen{.number = active_number_,
                                                     .entry_bytes = active_entry_bytes_,
                                                     .drain_bytes = active_drain_bytes(),
                                                     .deletions = std::move(active_deletions_)});
  active_deletions_.clear();
  active_entry_bytes_ = 0;
  frozen_entry_bytes_ += frozen.entry_bytes;
  frozen_drain_bytes_ += frozen.drain_bytes;
  active_->number = active_number_++;
  WEIR_CHECK(active_number_ != 0);
  return std::exchange(active_, std::make_shared<Generation>());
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
      Free(frozen.orphans.back());
      frozen.orphans.pop_back();
    } else if (!frozen.deletions.empty()) {
      HotRow* deletion = index_.FindIf(frozen.deletions.back(), [&](const HotRow* entry) {
        return entry->deleted() && entry->role != Role::kAnchor && IsClean(*entry);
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

bool HotTable::Evict(std::size_t bytes) {
  // Sweeping in order would leave the buckets just ahead of the hand overfull.
  constexpr std::size_t kStride = 0x9E3779B1;
  const std::size_t target = entry_bytes_ > bytes ? entry_bytes_ - bytes : 0;
  // One round to clear the marks, one for the entries, and one for the anchors that they leave.
  for (std::size_t left = 3 * index_.bucket_count(); left > 0 && entry_bytes_ > target; --left) {
    hand_ += kStride;
    index_.PrefetchBucket(hand_ + 4 * kStride);
    index_.PrefetchEntries(hand_ + 2 * kStride);
    for (HotRow* entry : index_.bucket(hand_).entries) {
      if (entry != nullptr && IsClean(*entry) && !std::exchange(entry->referenced, false)) {
        EvictOne(entry);
      }
    }
  }
  return entry_bytes_ <= target;
}

void HotTable::EvictState(StateId state) {
  for (std::size_t number = 0; number < index_.bucket_count(); ++number) {
    for (HotRow* entry : index_.bucket(number).entries) {
      if (entry != nullptr && IsClean(*entry) && StateOf(entry->key()) == state) EvictOne(entry);
    }
  }
}

void HotTable::EvictOne(HotRow* entry) {
  if (entry->role == Role::kAnchor) {
    const MemberSet& collection = *entry->collection();
    if (!collection.empty()) return;
    if (!collection.complete()) SpaceOf(StateOf(entry->key())).spilled = true;
  } else if (!entry->deleted() && entry->ordered()) {
    MemberSet& collection = *entry->collection();
    if (collection.Covers(entry->key())) collection.SetHorizon(entry->key());
    collection.Remove(entry);
  } else if (!entry->deleted()) {
    SpaceOf(StateOf(entry->key())).spilled = true;
  }
  Remove(entry);
}

}  // namespace weir
