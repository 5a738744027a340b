#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "timed_key.h"
#include "weir/backend.h"
#include "weir/raw_state.h"

namespace weir::kafka {

// Which keys of a timed store have had an entry in each segment. Only scans over many keys need
// that, and most stores never see one. So the index is built for the first, and kept from then on.
class KeyIndex {
 public:
  static Result<KeyIndex> Open(Backend& backend, std::int64_t segment_length);

  // Goes through the next few of the store's entries. True once it has all of them.
  Result<bool> BuildSome();

  // Call it for each entry that is written.
  Status Add(const TimedKey& key) { return is_complete_ || unindexed_ ? Insert(key) : Status(); }
  // Tells it of an entry that was read, which may spare the write that mostly follows its row.
  void NoteEntry(const TimedKey& key);

  // These two give a map, for as long as the backend keeps its key. Its keys are the segments, or
  // the keys of one. They may name what is gone. REQUIRES: BuildSome() was true.
  Result<RawMapState> Segments() const;
  Result<RawMapState> KeysOf(std::int64_t segment) const;

 private:
  KeyIndex(Backend& backend, std::int64_t segment_length, RawMapState map, bool is_complete)
      : backend_(&backend), segment_length_(segment_length), map_(map), is_complete_(is_complete) {}

  Status Insert(const TimedKey& key);
  void Remember(const TimedKey& key);

  Backend* backend_;
  std::int64_t segment_length_;
  RawMapState map_;
  bool is_complete_;
  std::optional<EntryCursor> unindexed_;

  // What is known to be in the map.
  std::string known_key_;
  std::optional<std::int64_t> segment_of_known_key_;
  std::optional<std::int64_t> known_segment_;
};

}  // namespace weir::kafka
