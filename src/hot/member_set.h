#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "hot/hot_row.h"
#include "weir/function_ref.h"

namespace weir {

// The live members of one scope that are in memory, in order: a map's entries, or a list's chunks.
// It is a B-tree whose nodes the arena can move. A leaf puts new members in order only when that is
// needed, since a join writes many maps that it never scans.
//
// This is a handle, valid while the anchor stays in place. All that it knows is the anchor's row:
//
//   address of the root | complete u8 | horizon, without the scope
class MemberSet {
 public:
  struct Node;

  // The size of an anchor's row.
  static std::size_t BytesWith(std::size_t horizon_bytes) { return kHorizonAt + horizon_bytes; }

  MemberSet(Arena& arena, HotRow& anchor) : arena_(&arena), anchor_(&anchor) {}
  // Makes a new anchor that of an empty set.
  void Start(bool complete);

  HotRow& anchor() const { return *anchor_; }
  bool empty() const { return root() == nullptr; }

  void Add(HotRow& row);
  // REQUIRES, for both: `row` is a member.
  void Replace(const HotRow& row, HotRow& successor);
  void Remove(const HotRow& row);

  // In order, from this key on, until `visit` returns false. It must not change the set.
  void ForEachFrom(std::string_view key, FunctionRef<bool(HotRow&)> visit) const;

  // Unless the set is complete, rows from the horizon on may be only on disk.
  bool complete() const { return anchor_->row()[kCompleteAt] != 0; }
  std::string horizon() const { return std::string(anchor_->key()).append(horizon_suffix()); }
  // Whether a row with this key would be in memory if it were live.
  bool Covers(std::string_view key) const {
    return complete() || key.substr(anchor_->key_size) < horizon_suffix();
  }
  void MarkComplete();
  // REQUIRES: the anchor has room for it.
  void SetHorizon(std::string_view key);

  // These two let the arena move a node. The first tells whose it is.
  static const HotRow& AnyMemberBelow(const Arena::Block& node);
  void Move(Arena::Block& node);

  // Returns how many members there are.
  std::size_t CheckInvariants() const;

 private:
  class Tree;
  static constexpr std::size_t kCompleteAt = sizeof(void*);
  static constexpr std::size_t kHorizonAt = kCompleteAt + 1;

  Node* root() const { return static_cast<Node*>(LoadWord<void*>(anchor_->row().data())); }
  void set_root(const void* root) {
    std::memcpy(anchor_->mutable_row(), static_cast<const void*>(&root), sizeof root);
  }
  std::string_view horizon_suffix() const { return anchor_->row().substr(kHorizonAt); }

  Arena* arena_;
  HotRow* anchor_;
};

}  // namespace weir
