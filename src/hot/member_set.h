#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "hot/hot_row.h"
#include "weir/function_ref.h"

namespace weir {

// The live members of one scope that are in memory, in order: a map's entries, or a list's
// fragments.
// It is a B-tree whose nodes the arena can move. A leaf puts new members in order only when that is
// needed, since a join writes many maps that it never scans.
//
// This is a handle, valid while the anchor stays in place. All that it knows is the anchor's row:
//
//   address of the root | flags u8 | size of low u32 | low | high
class MemberSet {
 public:
  struct Node;

  // The keys of which every live row is in memory, each without the scope.
  struct Cover {
    bool empty() const { return high && low >= *high; }
    bool Holds(std::string_view suffix) const { return suffix >= low && (!high || suffix < *high); }
    // The size of an anchor's row.
    std::size_t bytes() const { return kLowAt + low.size() + high.value_or("").size(); }

    std::string_view low;
    std::optional<std::string_view> high;  // Not included. Without it, there is no end.
  };

  MemberSet(Arena& arena, HotRow& anchor) : arena_(&arena), anchor_(&anchor) {}
  // Makes a new anchor that of an empty set.
  void Start(bool complete);

  static void PrefetchRoot(const HotRow& anchor) {
    const auto* root = LoadWord<const char*>(anchor.row().data());
    __builtin_prefetch(root);
    if (root != nullptr) __builtin_prefetch(root + 64);
  }

  HotRow& anchor() const { return *anchor_; }
  bool empty() const { return root() == nullptr; }

  void Add(HotRow& row);
  bool Contains(const HotRow& row) const;
  // REQUIRES, for both: `row` is a member.
  void Replace(const HotRow& row, HotRow& successor);
  void Remove(const HotRow& row);

  // Removes up to so many members, in no order, and hands each to `take`.
  void TakeSome(std::size_t count, FunctionRef<void(HotRow&)> take);

  // From this key on, or down from the one before it, until `visit` returns false. It must not
  // change the set.
  void ForEachFrom(std::string_view key, FunctionRef<bool(HotRow&)> visit) const;
  void ForEachBefore(std::string_view key, FunctionRef<bool(HotRow&)> visit) const;

  // It points into the anchor.
  Cover cover() const {
    const std::string_view row = anchor_->row();
    const auto low_size = LoadWord<std::uint32_t>(&row[kLowSizeAt]);
    const std::string_view low = row.substr(kLowAt, low_size);
    if ((row[kFlagsAt] & kEndless) != 0) return {low};
    return {low, row.substr(kLowAt + low_size)};
  }
  bool complete() const {
    return anchor_->row_size() == kLowAt && (anchor_->row()[kFlagsAt] & kEndless) != 0;
  }
  // Whether a row with this key would be in memory if it were live.
  bool Covers(std::string_view key) const {
    return cover().Holds(key.substr(anchor_->key().size()));
  }
  // REQUIRES: the anchor has room for it. It may point into the anchor only where it stays.
  void SetCover(const Cover& cover);

  // The way of the last scan, which tells the end of the cover that is worth keeping.
  bool is_read_backwards() const { return (anchor_->row()[kFlagsAt] & kBackwards) != 0; }
  void set_read_backwards(bool backwards) { SetFlag(kBackwards, backwards); }

  // These two let the arena move a node. The first tells whose it is.
  static const HotRow& AnyMemberBelow(const Arena::Block& node);
  void Move(Arena::Block& node);

  // Returns how many members there are.
  std::size_t CheckInvariants() const;

 private:
  class Tree;
  static constexpr std::size_t kFlagsAt = sizeof(void*);
  static constexpr std::size_t kLowSizeAt = kFlagsAt + 1;
  static constexpr std::size_t kLowAt = kLowSizeAt + sizeof(std::uint32_t);
  static constexpr char kEndless = 1;
  static constexpr char kBackwards = 2;

  Node* root() const { return static_cast<Node*>(LoadWord<void*>(anchor_->row().data())); }
  void set_root(const void* root) {
    std::memcpy(anchor_->mutable_row(), static_cast<const void*>(&root), sizeof root);
  }
  void SetFlag(char flag, bool value) {
    char& flags = anchor_->mutable_row()[kFlagsAt];
    flags = static_cast<char>(value ? flags | flag : flags & ~flag);
  }

  Arena* arena_;
  HotRow* anchor_;
};

}  // namespace weir
