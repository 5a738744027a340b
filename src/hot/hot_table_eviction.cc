// How a hot table gives memory up.

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "hot/hot_table.h"

namespace weir {
namespace {

// So many rows leave together, and so wait for main memory together.
constexpr std::size_t kVictims = 16;

}  // namespace

bool HotTable::MayEvict(HotRow& entry) {
  if (!IsClean(entry) || entry.is_orphan() || entry.Holds(lent_.data())) return false;
  return entry.role() != Role::kAnchor || MemberSet(arena_, entry).empty();
}

// The clock goes through memory in order, so that it frees whole segments when sizes shift.
bool HotTable::Evict(std::size_t bytes) {
  // A round to clear the marks, one for the entries, and one for the anchors that they leave. It
  // may start in the middle of another.
  constexpr int kRounds = 4;
  if (!cleared_.empty()) return false;  // Their members have no anchor in the index.
  const std::size_t before = arena_.used();
  const std::size_t target = before - std::min(before, bytes);
  std::array<Victim, kVictims> victims;
  for (int rounds = 0; rounds < kRounds && arena_.used() > target;) {
    std::size_t count = 0;
    std::size_t freed = 0;
    const bool within_round = arena_.Sweep([&](Arena::Block& block) {
      HotRow* const entry = HotRow::In(block);
      if (entry == nullptr || !MayEvict(*entry) || entry->TakeReference()) return true;
      victims[count++] = Choose(*entry);
      freed += entry->size();
      return count < victims.size() && arena_.used() > target + freed;
    });
    for (const Victim& victim : Prepare(std::span(victims).first(count))) {
      watch_.Evicted(victim.hash, static_cast<std::uint32_t>(victim.entry->size()),
                     2 * arena_.resident());
      EvictOne(victim);
      has_evicted_ = true;
    }
    rounds += within_round ? 0 : 1;
  }
  return arena_.used() + bytes <= before;
}

// An empty set counts once a round has found it unused.
bool HotTable::HasExpired(HotRow& entry, const RowRules& rules) {
  if (entry.is_orphan() || !(IsClean(entry) || IsDirty(entry))) return false;
  if (entry.role() == Role::kAnchor) {
    return MemberSet(arena_, entry).empty() &&
           rules.CutoffOf(entry.state(states_)).first_live != INT64_MIN && !entry.TakeReference();
  }
  const std::string_view row = entry.row();
  return IsStamped(row) && rules.CutoffOf(entry.state(states_)).Expires(StampOf(row)) &&
         !Row::Parse(row).value_or(Row{.flags = Row::kList}).is_list();
}

// A clean row is only evicted, so that a later deletion still reaches its copy on disk.
HotTable::Swept HotTable::DropExpired(const RowRules& rules, std::size_t bytes,
                                      MayBeOnDisk may_be_on_disk) {
  Swept swept;
  std::array<Victim, kVictims> batch;
  for (int rounds = 0; rounds < 2 && swept.visited_bytes < bytes && cleared_.empty();) {
    std::size_t count = 0;
    const bool within_round = arena_.Sweep([&](Arena::Block& block) {
      swept.visited_bytes += block.size();
      if (HotRow* const entry = HotRow::In(block); entry != nullptr && HasExpired(*entry, rules)) {
        batch[count++] = Choose(*entry);
        swept.expired_bytes += entry->size();
      }
      return count < batch.size() && swept.visited_bytes < bytes;
    });
    for (const Victim& victim : Prepare(std::span(batch).first(count))) {
      if (IsClean(*victim.entry)) {
        EvictOne(victim, /*has_expired=*/true);
      } else {
        HotRow::KeyBuffer buffer;
        const RowKey key = victim.entry->row_key(states_, buffer);
        Erase(SpaceOf(StateOf(key.bytes)), key, victim.entry, may_be_on_disk);
      }
    }
    rounds += within_round ? 0 : 1;
  }
  return swept;
}

HotTable::Victim HotTable::Choose(HotRow& entry) const {
  const std::uint32_t hash = index_.HashOf(entry);
  index_.PrefetchBucket(hash);
  if (entry.role() == Role::kMember || entry.role() == Role::kTail) {
    index_.PrefetchBucket(entry.scope_hash());
  }
  return {&entry, hash};
}

// A member leaves its set too, which lies two more waits away. Anchors go first, since a row that
// leaves may move or free one.
std::span<HotTable::Victim> HotTable::Prepare(std::span<Victim> victims) const {
  for (const auto& [row, hash] : victims) {
    if (row->is_live_member()) index_.PrefetchEntry(row->scope_hash());
  }
  for (const auto& [row, hash] : victims) {
    if (row->is_live_member()) PrefetchMembers(row->scope_hash());
  }
  std::ranges::partition(
      victims, [](const Victim& victim) { return victim.entry->role() == Role::kAnchor; });
  return victims;
}

void HotTable::EvictState(StateId state) {
  EndLoan();
  RetireCleared(SIZE_MAX);
  index_.ForEach([&](HotRow& entry) {
    if (entry.state(states_) == state && MayEvict(entry)) EvictOne(Choose(entry));
  });
}

void HotTable::EvictOne(Victim victim, bool has_expired) {
  HotRow* const entry = victim.entry;
  HotRow* const anchor = entry->is_live_member() || entry->role() == Role::kTail
                             ? FindOfScope(entry->row_key(), Role::kAnchor)
                             : nullptr;
  if (anchor != nullptr) {
    MemberSet members(arena_, *anchor);
    Uncover(members, entry->key(), has_expired);
    if (entry->role() == Role::kMember) members.Remove(*entry);
  } else if (entry->role() == Role::kAnchor ? !MemberSet(arena_, *entry).complete()
                                            : !entry->deleted()) {
    SpaceOf(entry->state(states_)).spilled = true;
  }
  Remove(entry, victim.hash);
}

bool HotTable::Vacate() {
  if (!cleared_.empty()) return false;
  const auto is_fixed = [&](const Arena::Block& block) {
    if (block.kind == kNodeBlock) return false;
    const auto& entry = static_cast<const HotRow&>(block);
    index_.PrefetchBucket(index_.HashOf(entry));
    return entry.is_orphan() || !(IsClean(entry) || IsDirty(entry));
  };
  const auto move = [&](Arena::Block& block) {
    if (HotRow* const entry = HotRow::In(block)) {
      Move(*entry, IsDirty(*entry) ? entry->capacity() : entry->row_size());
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
