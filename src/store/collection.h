#pragma once

#include <absl/container/btree_set.h>

#include <string>
#include <string_view>

#include "store/entry.h"
#include "store/key_chunk.h"

namespace weir {

// The live ordered rows of one scope that are in memory: a map, or a list's chunks.
struct Collection {
  struct Member {
    std::string_view key() const { return entry->key(); }

    KeyChunk chunk;
    mutable Entry* entry;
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

  Member MemberOf(Entry* entry) const { return {ProbeOf(entry->key()).chunk, entry}; }
  Probe ProbeOf(std::string_view key) const {
    return {KeyChunk::At(key, anchor->key_size + 1), key};
  }

  // Whether a row with this key would be in memory if it were live.
  bool Covers(std::string_view key) const { return complete || key < horizon; }

  Entry* anchor = nullptr;
  absl::btree_set<Member, Order> members;
  // Unless the collection is complete, rows from the horizon on may be only on disk.
  std::string horizon;
  bool complete = false;
};

}  // namespace weir
