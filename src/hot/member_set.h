#pragma once

#include <absl/container/btree_set.h>

#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "base/key_chunk.h"
#include "hot/hot_row.h"

namespace weir {

// The live ordered rows of one scope that are in memory: a map, or a list's chunks. New ones are
// put in order only when that is asked for, since a join writes many maps that it never scans.
class MemberSet {
 public:
  struct Member {
    std::string_view key() const { return entry->key(); }

    KeyChunk chunk;
    mutable HotRow* entry;
  };

  struct Probe {
    std::string_view key() const { return bytes; }

    KeyChunk chunk;
    std::string_view bytes;
  };

  struct Order {
    using is_transparent = void;
    bool operator()(const auto& a, const auto& b) const {
      return a.chunk != b.chunk ? a.chunk < b.chunk : a.key() < b.key();
    }
  };
  using Members = absl::btree_set<Member, Order>;
  using Range = std::ranges::subrange<Members::const_iterator>;

  MemberSet(HotRow* anchor, bool complete) : anchor_(anchor), complete_(complete) {}

  HotRow* anchor() const { return anchor_; }
  bool empty() const { return sorted_.empty() && unsorted_.empty(); }

  void Add(HotRow* entry);
  // REQUIRES, for both: `entry` is a member.
  void Replace(const HotRow* entry, HotRow* successor);
  void Remove(const HotRow* entry);

  // The members from this key on, in order.
  Range From(std::string_view key);

  // Unless the collection is complete, rows from the horizon on may be only on disk.
  bool complete() const { return complete_; }
  const std::string& horizon() const { return horizon_; }
  // Whether a row with this key would be in memory if it were live.
  bool Covers(std::string_view key) const { return complete_ || key < horizon_; }
  void MarkComplete() {
    complete_ = true;
    horizon_.clear();
  }
  void SetHorizon(std::string_view key) {
    complete_ = false;
    horizon_ = key;
  }

 private:
  Probe ProbeOf(std::string_view key) const {
    return {KeyChunk::At(key, anchor_->key_size + 1), key};
  }
  void Sort();

  HotRow* anchor_;
  bool complete_;
  std::vector<HotRow*> unsorted_;
  Members sorted_;
  std::string horizon_;
};

}  // namespace weir
