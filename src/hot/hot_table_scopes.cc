// The rows of a hot table that belong together: those of one map or list.

#include <algorithm>
#include <string>
#include <utility>

#include "base/check.h"
#include "base/hash.h"
#include "hot/hot_table.h"

namespace weir {
namespace {

// A scope with no more members is cleared at once.
constexpr std::size_t kFewMembers = 64;

RowKey KeyOfScope(const RowKey& member, Role role) {
  return {member.scope(),
          role == Role::kAnchor ? member.scope_hash : MixHashes(member.scope_hash, 1), role};
}

}  // namespace

// An anchor and a clear have the same key.
HotRow* HotTable::FindOfScope(const RowKey& member, Role role) const {
  const RowKey key = KeyOfScope(member, role);
  return index_.FindIf(key.hash, [&](const HotRow* entry) {
    entry->Prefetch();
    return entry->role() == role && SameBytes(entry->key(), key.bytes);
  });
}

void HotTable::PrefetchMembers(std::uint32_t scope_hash) const {
  const HotRow* anchor =
      index_.FindIf(scope_hash, [](const HotRow* entry) { return entry->role() == Role::kAnchor; });
  if (anchor != nullptr) MemberSet::PrefetchRoot(*anchor);
}

// Until a clear is drained, neither is anything after it, and so none of that has been evicted.
bool HotTable::KnowsScope(const Space& space, const RowKey& member) const {
  if (!space.spilled) return true;
  if (last_clear_number_ <= drained_number_) return false;
  const HotRow* clear = FindOfScope(member, Role::kClear);
  return clear != nullptr && !IsClean(*clear);
}

std::optional<MemberSet> HotTable::FindMembers(const RowKey& member) {
  HotRow* anchor = FindOfScope(member, Role::kAnchor);
  if (anchor == nullptr) return std::nullopt;
  anchor->set_referenced(true);
  return MemberSet(arena_, *anchor);
}

MemberSet HotTable::OpenMembers(const Space& space, const RowKey& member) {
  if (const std::optional<MemberSet> members = FindMembers(member)) return *members;
  const RowKey key = KeyOfScope(member, Role::kAnchor);
  MemberSet members(arena_, *HotRow::New(arena_, states_, key, MemberSet::Cover().bytes()));
  members.Start(/*complete=*/KnowsScope(space, member));
  index_.Insert(&members.anchor(), key.hash);
  return members;
}

// REQUIRES: the member is live and in memory.
MemberSet HotTable::MembersAround(const RowKey& member) {
  HotRow* anchor = FindOfScope(member, Role::kAnchor);
  WEIR_CHECK(anchor != nullptr);
  return {arena_, *anchor};
}

void HotTable::SetCover(MemberSet& members, const MemberSet::Cover& cover) {
  const std::string low(cover.low);  // Both may point into the anchor.
  const std::optional<std::string> high(cover.high);
  if (cover.bytes() > members.anchor().capacity()) {
    members = {arena_, *Move(members.anchor(), cover.bytes())};
  }
  members.SetCover({low, high});
}

// A live row with this key is about to leave memory. Maps that expire are mostly in the order of
// time, so the rows after an expired one are those that will be read.
void HotTable::Uncover(MemberSet& members, std::string_view key, bool has_expired) {
  const std::string_view suffix = key.substr(members.anchor().key().size());
  const MemberSet::Cover cover = members.cover();
  if (!cover.Holds(suffix)) return;
  if (has_expired || members.is_read_backwards()) {
    SetCover(members, {std::string(suffix) + '\0', cover.high});
  } else {
    SetCover(members, {cover.low, suffix});
  }
}

// A read that refreshes a TTL may have made it dirty again.
bool HotTable::WasFrozen(const HotRow& tail) const {
  return FragmentNumberOf(tail.key(), ScopeSize(tail.key())) < first_fragment_;
}

void HotTable::StartFragment(const Space& space, const RowKey& list, HotRow* tail,
                             const RowPieces& pieces) {
  // The fragments of a cleared list stay in the index for a while, so their numbers are taken.
  std::uint64_t number = cleared_.empty() ? first_fragment_ : highest_fragment_ + 1;
  Older older = Older::kSome;
  if (tail != nullptr) {
    number = std::max(first_fragment_, FragmentNumberOf(tail->key(), list.scope_size) + 1);
    MemberSet members = OpenMembers(space, list);
    if (tail->older() == Older::kNone) members.SetCover({});
    index_.Erase(tail, list.hash);
    active_entry_bytes_ -= IsDirty(*tail) ? tail->footprint() : 0;
    const std::uint32_t hash = MemberKey(tail->key(), list.scope_size, list.scope_hash).hash;
    tail->BecomeMember(hash);
    tail->set_older(IsDirty(*tail) &&
                            FragmentNumberOf(tail->key(), list.scope_size) >= first_fragment_
                        ? Older::kNone
                        : Older::kSome);
    active_entry_bytes_ += IsDirty(*tail) ? tail->footprint() : 0;
    index_.Insert(tail, hash);
    members.Add(*tail);
  } else if (FindOfScope(list, Role::kAnchor) == nullptr) {
    older = KnowsScope(space, list) ? Older::kNone : Older::kIfOnDisk;
  }
  highest_fragment_ = std::max(highest_fragment_, number);

  key_buffer_.assign(list.bytes);
  AppendBigEndian(number, key_buffer_);
  RowKey key = list;
  key.bytes = key_buffer_;
  MakeDirty(key, nullptr, pieces, older);
  ReleaseIfLarge(key_buffer_);
}

void HotTable::Clear(const Space& space, const RowKey& member, HotRow* tail,
                     MayBeOnDisk may_be_on_disk) {
  const bool alone = tail != nullptr && tail->older() == Older::kNone;
  HotRow* anchor = alone ? nullptr : FindOfScope(member, Role::kAnchor);
  const bool known = alone || (anchor != nullptr ? MemberSet(arena_, *anchor).complete()
                                                 : KnowsScope(space, member));
  bool hides_rows = tail != nullptr && WasFrozen(*tail);
  bool may_hide_rows = !known;
  if (tail != nullptr) Remove(tail);
  if (anchor != nullptr) {
    MemberSet members(arena_, *anchor);
    // It also knows that there is nothing to clear, and spares the next scan the files.
    if (members.empty() && known && !hides_rows && space.spilled && tail == nullptr) return;
    members.TakeSome(kFewMembers, [&](HotRow& row) {
      hides_rows |= !IsDirty(row) || row.older() == Older::kSome;
      may_hide_rows |= row.older() == Older::kIfOnDisk;
      Remove(&row);
    });
    if (members.empty()) {
      Remove(anchor);
    } else {
      hides_rows = true;
      cleared_.push_back(anchor);
      index_.Erase(anchor, member.scope_hash);
      anchor->BecomeOrphan();
    }
  }
  if (!hides_rows && !(may_hide_rows && may_be_on_disk(member.scope()))) return;

  HotRow* clear = FindOfScope(member, Role::kClear);
  if (clear != nullptr && IsDirty(*clear)) return;
  const RowKey key = KeyOfScope(member, Role::kClear);
  MakeDirty(key, clear, {}, Older::kSome);
  active_deletions_.push_back(key.hash);
  last_clear_number_ = active_number_;
}

HotRow* HotTable::UnlessCleared(HotRow* entry) {
  if (!entry->is_live_member()) return entry;
  for (HotRow* anchor : cleared_) {
    MemberSet members(arena_, *anchor);
    if (index_.HashOf(*anchor) != entry->scope_hash() || !members.Contains(*entry)) continue;
    members.Remove(*entry);
    Remove(entry);
    return nullptr;
  }
  return entry;
}

// False if there was nothing to do.
bool HotTable::RetireCleared(std::size_t count) {
  const bool any = !cleared_.empty();
  while (count > 0 && !cleared_.empty()) {
    MemberSet members(arena_, *cleared_.back());
    members.TakeSome(count, [&](HotRow& row) {
      --count;
      Remove(&row);
    });
    if (!members.empty()) break;
    arena_.Free(cleared_.back());
    cleared_.pop_back();
  }
  return any;
}

}  // namespace weir
