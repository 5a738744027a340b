// How a hot table gives memory up.

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "hot/hot_table.h"

namespace weir {

bool HotTable::MayEvict(HotRow& entry) {
  if (!IsClean(entry) || entry.orphan || entry.Holds(lent_.data())) return false;
  return entry.role != Role::kAnchor || MemberSet(arena_, entry).empty();
}

// The clock goes through memory in order, so that it frees whole segments when sizes shift.
bool HotTable::Evict(std::size_t bytes) {
  // A round to clear the marks, one for the entries, and one for the anchors that they leave. It
  // may start in the middle of another.
  constexpr int kRounds = 4;
  if (!cleared_.empty()) return false;  // Their members have no anchor in the index.
  const std::size_t before = arena_.used();
  const std::size_t target = before - std::min(before, bytes);
  std::array<HotRow*, 16> victims;  // Their buckets come from main memory together.
  for (int rounds = 0; rounds < kRounds && arena_.used() > target;) {
    std::size_t count = 0;
    std::size_t freed = 0;
    const bool within_round = arena_.Sweep([&](Arena::Block& block) {
      if (block.kind != kRowBlock) return true;
      auto& entry = static_cast<HotRow&>(block);
      if (!MayEvict(entry) || std::exchange(entry.referenced, false)) return true;
      index_.PrefetchBucket(entry.hash);
      if (entry.role == Role::kMember || entry.role == Role::kTail)
        index_.PrefetchBucket(entry.scope_hash());
      victims[count++] = &entry;
      freed += entry.size;
      return count < victims.size() && arena_.used() > target + freed;
    });
    // Anchors go first, since the eviction of a tail may move one.
    std::ranges::partition(std::span(victims).first(count),
                           [](const HotRow* victim) { return victim->role == Role::kAnchor; });
    for (HotRow* victim : std::span(victims).first(count)) {
      watch_.Evicted(victim->hash, victim->size, 2 * arena_.resident());
      EvictOne(victim);
    }
    rounds += within_round ? 0 : 1;
  }
  index_.Shrink();
  return arena_.used() + bytes <= before;
}

void HotTable::EvictState(StateId state) {
  EndLoan();
  RetireCleared(SIZE_MAX);
  for (std::size_t number = 0; number < index_.bucket_count(); ++number) {
    for (HotRow* entry : index_.bucket(number).entries) {
      if (entry != nullptr && StateOf(entry->key()) == state && MayEvict(*entry)) EvictOne(entry);
    }
  }
}

void HotTable::EvictOne(HotRow* entry) {
  HotRow* const anchor = entry->is_live_member() || entry->role == Role::kTail
                             ? FindOfScope(entry->row_key(), Role::kAnchor)
                             : nullptr;
  if (anchor != nullptr) {
    MemberSet members(arena_, *anchor);
    Uncover(members, entry->key());
    if (entry->role == Role::kMember) members.Remove(*entry);
  } else if (entry->role == Role::kAnchor ? !MemberSet(arena_, *entry).complete()
                                          : !entry->deleted()) {
    SpaceOf(StateOf(entry->key())).spilled = true;
  }
  Remove(entry);
}

bool HotTable::Vacate() {
  if (!cleared_.empty()) return false;
  const auto is_fixed = [&](const Arena::Block& block) {
    if (block.kind != kRowBlock) return false;
    const auto& entry = static_cast<const HotRow&>(block);
    index_.PrefetchBucket(entry.hash);
    return entry.orphan || !(IsClean(entry) || IsDirty(entry));
  };
  const auto move = [&](Arena::Block& block) {
    if (block.kind == kRowBlock) {
      auto& entry = static_cast<HotRow&>(block);
      Move(entry, IsDirty(entry) ? entry.capacity() : entry.row_size);
    } else {
      MembersAround(MemberSet::AnyMemberBelow(block).row_key()).Move(block);
    }
  };
  return arena_.Vacate(is_fixed, move, lent_);
}

void HotTable::EndLoan() {
  lent_ = {};
  arena_.DropKept();
}

}  // namespace weir
