#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hot/bookmark.h"
#include "hot/eviction_watch.h"
#include "hot/hash_index.h"
#include "hot/member_set.h"
#include "lsm/generation.h"
#include "table/row_rules.h"

namespace weir {

// What the hot table knows of one state.
struct Space {
  // Whether a live row may be only on disk. Until then, a miss needs no look at the files.
  bool spilled = false;
};

// A new row: `head`, then the old row's bytes from there up to `keep`, then `tail`. The views may
// point into any entry.
struct RowPieces {
  static RowPieces Of(std::string_view head, std::string_view tail) {
    return {head, head.size(), tail};
  }
  std::size_t size() const { return keep + tail.size(); }

  std::string_view head;
  std::size_t keep = 0;
  std::string_view tail;
};

// Rows in memory, changed in place. It always holds the latest version of each row that is not
// drained yet, so a read needs only this table and then the files. For one thread.
//
// An entry is dirty while its generation is the active one, frozen until that generation is
// drained, and clean from then on. A freeze touches no entry, and the drain gives each its Era.
class HotTable {
 public:
  // An undrained change takes at least 56 bytes, so this keeps their number below Era::kLimit.
  static constexpr std::size_t kMaxBytes = std::size_t{96} << 30;

  // Whether the files may hold a row under this key, or for a scope any row of it. It is asked
  // before a deletion is made, and should answer at once.
  using MayBeOnDisk = FunctionRef<bool(std::string_view key)>;

  // The fragments of lists get higher numbers than this. A stock must outlive the table.
  HotTable(std::uint64_t highest_fragment, PageStock* stock)
      : arena_(stock),
        index_(states_, stock),
        first_fragment_(highest_fragment + 1),
        highest_fragment_(highest_fragment) {}
  HotTable(const HotTable&) = delete;
  HotTable& operator=(const HotTable&) = delete;

  Space& SpaceOf(StateId state) { return spaces_[state]; }
  std::map<StateId, Space>& spaces() { return spaces_; }

  const HashIndex& index() const { return index_; }
  // For plain rows and members.
  HotRow* Find(const RowKey& key) {
    HotRow* entry = index_.Find(key.bytes, key.hash);
    if (!cleared_.empty() && entry != nullptr) [[unlikely]] {
      return UnlessCleared(entry);
    }
    return entry;
  }
  // The key ends with the tag, before the number.
  HotRow* FindTail(const RowKey& list) const {
    return index_.FindIf(list.hash, [&](const HotRow* entry) {
      entry->Prefetch();
      return entry->role() == Role::kTail &&
             entry->key().size() == list.bytes.size() + sizeof(std::uint64_t) &&
             SameBytes({entry->key().data(), list.bytes.size()}, list.bytes);
    });
  }
  bool IsDirty(const HotRow& entry) const { return PlaceOf(entry) < active_size_; }

  // Whether a row that Find() misses is certain not to be on disk either.
  bool KnowsAbsent(const Space& space, const RowKey& key);

  // Remembers what the files hold, be it nothing. REQUIRES: Find() misses.
  HotRow* Cache(const Space& space, const RowKey& key, std::string_view row);
  // The same for a plain row that nobody has missed, and so is no reason for more memory.
  HotRow* CacheUnasked(const RowKey& key, std::string_view row);

  // `entry` is what Find() gave, here and below. REQUIRES: pieces.size() > 0
  HotRow* Write(const Space& space, const RowKey& key, HotRow* entry, const RowPieces& pieces) {
    if (entry == nullptr || !IsDirty(*entry) || entry->deleted() || !Fits(*entry, pieces.size())) {
      return Rewrite(space, key, entry, pieces);
    }
    Fill(*entry, pieces);
    return entry;
  }

  // Null if the row may have gone or moved. For plain rows.
  HotRow* Follow(const Bookmark& bookmark) const {
    return bookmark.departures == index_.departures() ? bookmark.row : nullptr;
  }

  // Lengthens a dirty row where it lies, to at most `max_size`. Returns where the new bytes go, or
  // null if it takes a Write().
  char* Extend(HotRow* entry, std::size_t extra, std::size_t max_size) const {
    if (entry == nullptr || !IsDirty(*entry) || entry->deleted()) return nullptr;
    const std::size_t size = entry->row_size() + extra;
    if (size > entry->capacity() || size > max_size) return nullptr;
    entry->set_referenced(true);
    entry->set_row_size(size);
    return entry->mutable_row() + size - extra;
  }

  void Erase(const Space& space, const RowKey& key, HotRow* entry, MayBeOnDisk may_be_on_disk);

  // The calls from here to Freeze() are in hot_table_scopes.cc. They take the key of any member or
  // tail of the scope.

  void PrefetchMembers(std::uint32_t scope_hash) const;

  // Gives the list a new tail. `tail` is what FindTail() gave, and becomes a member.
  void StartFragment(const Space& space, const RowKey& list, HotRow* tail, const RowPieces& pieces);
  // No fragment from before this generation has so high a number.
  std::uint64_t first_fragment() const { return first_fragment_; }

  // Deletes all rows of a scope in constant time. `tail` is its tail, if it has one.
  void Clear(const Space& space, const RowKey& member, HotRow* tail, MayBeOnDisk may_be_on_disk);

  // Whether no row of the scope can be only on disk. REQUIRES: it has no MemberSet.
  bool KnowsScope(const Space& space, const RowKey& member) const;
  std::optional<MemberSet> FindMembers(const RowKey& member);
  MemberSet OpenMembers(const Space& space, const RowKey& member);
  // The anchor may move, and `members` follows it.
  void SetCover(MemberSet& members, const MemberSet::Cover& cover);

  // The changes of this generation to one state, valid until the next change. Empty if there are
  // none.
  FrozenRows DirtyRowsOf(StateId state);

  // Yields a generation with its number and rows. Takes constant time.
  Generation Freeze();

  // Makes the generations up to `number` clean.
  void MarkDrained(std::uint32_t number);
  std::uint32_t drained_number() const { return drained_number_; }
  std::uint32_t last_frozen_number() const { return active_number_ - 1; }
  // Frees a few dozen of the old versions and deletions that drained generations have left, or of
  // the rows of a scope that was cleared, or resizes the index a little. False if all that is done.
  bool RetireSome();
  // Drops clean entries that were not read of late. False if it could not free that much.
  bool Evict(std::size_t bytes);
  struct Swept {
    std::size_t visited_bytes = 0;
    std::size_t expired_bytes = 0;
  };
  // Goes on through about so many bytes, and drops the values and map entries that have expired.
  Swept DropExpired(const RowRules& rules, std::size_t bytes, MayBeOnDisk may_be_on_disk);
  // Drops all clean rows of the state.
  void EvictState(StateId state);
  // Moves rows together, and gives the kernel some of what is resident but not used. False if there
  // is none, or if frozen rows are in the way.
  bool Vacate();

  // Keeps these bytes of a row readable through Evict() and Vacate(), until the loan is ended.
  void Lend(std::string_view bytes) { lent_ = bytes; }
  void EndLoan();

  Activity Report(std::uint64_t work) { return watch_.Report(work); }

  void SetScale(std::size_t bytes) { arena_.Expect(bytes); }
  const Arena& arena() const { return arena_; }
  // What is outside of the arena: the index, and the room for drains.
  std::size_t other_bytes() const {
    return index_.bytes() + active_drain_bytes() + frozen_drain_bytes_;
  }
  std::size_t dirty_bytes() const { return active_entry_bytes_ + active_drain_bytes(); }
  std::size_t frozen_bytes() const { return frozen_entry_bytes_ + frozen_drain_bytes_; }

  void CheckInvariants();

 private:
  // The writer's own account of a frozen generation.
  struct Frozen {
    std::uint32_t number = 0;
    std::size_t entry_bytes = 0;
    std::size_t drain_bytes = 0;
    std::deque<HotRow*> orphans;          // Replaced, but still this or an earlier drain's to read.
    std::deque<std::uint32_t> deletions;  // As hashes, because the entries may be gone by then.
  };

  struct Victim {
    HotRow* entry;
    std::uint32_t hash;
  };

  static bool Fits(const HotRow& entry, std::size_t size) {
    return size <= entry.capacity() && entry.capacity() <= 2 * size + 128;
  }
  static void Fill(HotRow& entry, const RowPieces& pieces) {
    char* row = entry.mutable_row();
    MoveBytes(pieces.tail, row + pieces.keep);
    MoveBytes(pieces.head, row);
    entry.set_row_size(pieces.size());
  }

  std::size_t active_drain_bytes() const;
  bool IsClean(const HotRow& entry) const { return entry.era().generation() <= drained_number_; }
  // For a dirty entry, where it is in `active_`.
  std::uint32_t PlaceOf(const HotRow& entry) const { return entry.era().PlacesAfter(first_place_); }

  HotRow* Rewrite(const Space& space, const RowKey& key, HotRow* entry, const RowPieces& pieces);
  HotRow* MakeDirty(const RowKey& key, HotRow* entry, const RowPieces& pieces, Older older);
  HotRow* FindOfScope(const RowKey& member, Role role) const;
  MemberSet MembersAround(const RowKey& member);
  bool WasFrozen(const HotRow& tail) const;
  void Uncover(MemberSet& members, std::string_view key, bool has_expired);
  [[gnu::cold]] HotRow* UnlessCleared(HotRow* entry);
  bool RetireCleared(std::size_t count);
  void Remove(HotRow* entry) { Remove(entry, index_.HashOf(*entry)); }
  void Remove(HotRow* entry, std::uint32_t hash);
  void Release(HotRow* entry);
  HotRow* Move(HotRow& entry, std::size_t capacity);
  bool MayEvict(HotRow& entry);
  bool HasExpired(HotRow& entry, const RowRules& rules);
  Victim Choose(HotRow& entry) const;
  std::span<Victim> Prepare(std::span<Victim> victims) const;
  void EvictOne(Victim victim, bool has_expired = false);

  Arena arena_;
  StateNumbers states_;
  HashIndex index_;
  std::map<StateId, Space> spaces_;
  // The anchors of large scopes that were cleared. They are out of the index, but their members are
  // taken out of it only by and by.
  std::vector<HotRow*> cleared_;
  std::uint64_t first_fragment_;
  std::uint64_t highest_fragment_;
  std::string key_buffer_;
  std::string_view lent_;
  EvictionWatch watch_;
  bool has_evicted_ = false;  // In this generation.

  std::uint32_t active_number_ = 1;
  std::uint32_t drained_number_ = 0;
  std::uint32_t last_clear_number_ = 0;  // Of the last generation that has a clear.
  // Places wrap around early, so that tests see it.
  std::uint32_t first_place_ = Era::kLimit - 1000;
  std::uint32_t active_size_ = 0;  // Each write asks, and a deque would have to compute it.
  std::deque<HotRow*> active_;
  std::deque<std::uint32_t> active_deletions_;
  std::deque<Frozen> frozen_;  // Oldest first, and kept until retired.

  std::size_t active_entry_bytes_ = 0;
  std::size_t frozen_entry_bytes_ = 0;
  std::size_t frozen_drain_bytes_ = 0;
};

}  // namespace weir
