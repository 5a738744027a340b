#include "key_index.h"

#include <algorithm>

#include "store_options.h"
#include "timed_coding.h"

namespace weir::kafka {
namespace {

constexpr std::string_view kKeys = "keys";
constexpr std::string_view kComplete = "complete";  // The state's host data.

StateDescriptor DescriptorOfKeys(bool is_complete) {
  StateDescriptor descriptor = ExpiringMap(kKeys);
  if (is_complete) descriptor.host_data = kComplete;
  return descriptor;
}

}  // namespace

Result<KeyIndex> KeyIndex::Open(Backend& backend, std::int64_t segment_length) {
  const bool is_complete = std::ranges::any_of(backend.states(), [](const StateDescriptor& state) {
    return state.name == kKeys && state.host_data == kComplete;
  });
  WEIR_ASSIGN_OR_RETURN(const auto map,
                        RawMapState::Declare(backend, DescriptorOfKeys(is_complete)));
  return KeyIndex(backend, segment_length, map, is_complete);
}

Result<bool> KeyIndex::BuildSome() {
  constexpr int kEntriesAtOnce = 1024;
  if (is_complete_) return true;
  if (!unindexed_) {
    WEIR_ASSIGN_OR_RETURN(unindexed_, backend_->Entries("", kEntries));
  }
  for (int count = 0; count < kEntriesAtOnce; ++count) {
    WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, unindexed_->Next());
    if (entry == nullptr) {
      WEIR_RETURN_IF_ERROR(backend_->AmendState(DescriptorOfKeys(/*is_complete=*/true)));
      unindexed_.reset();
      return is_complete_ = true;
    }
    const TimedKey key = Decode(entry->key, entry->map_key);
    WEIR_RETURN_IF_ERROR(Insert(key));
    Remember(key);
  }
  return false;
}

// These rows outlive all entries of the segment.
Status KeyIndex::Insert(const TimedKey& key) {
  if (key.time < 0) return {};  // No scan reaches it.
  const std::int64_t segment = key.time / segment_length_;
  if (segment == segment_of_known_key_ && key.key == known_key_) return {};
  backend_->SetEventTime(Finite(EndOfInterval(key.time, segment_length_)));
  if (segment != known_segment_) {
    WEIR_ASSIGN_OR_RETURN(const RawMapState segments, Segments());
    WEIR_RETURN_IF_ERROR(segments.Put(TimeBytes(segment).view(), {}));
    known_segment_ = segment;
  }
  WEIR_ASSIGN_OR_RETURN(const RawMapState keys, KeysOf(segment));
  return keys.Put(key.key, {});
}

// A read may see an entry that the build has yet to reach, or an expired one that it did not see.
void KeyIndex::NoteEntry(const TimedKey& key) {
  if (is_complete_ && key.time >= backend_->clock(TimeDomain::kEventTime)) Remember(key);
}

void KeyIndex::Remember(const TimedKey& key) {
  constexpr std::size_t kMaxRememberedBytes = 256;
  if (key.time < 0 || key.key.size() > kMaxRememberedBytes) return;
  known_key_ = key.key;
  segment_of_known_key_ = key.time / segment_length_;
}

Result<RawMapState> KeyIndex::Segments() const {
  WEIR_RETURN_IF_ERROR(backend_->SetKey({}));
  return map_;
}

Result<RawMapState> KeyIndex::KeysOf(std::int64_t segment) const {
  WEIR_RETURN_IF_ERROR(backend_->SetKey({}));
  WEIR_RETURN_IF_ERROR(backend_->SetNamespace(TimeBytes(segment).view()));
  return map_;
}

}  // namespace weir::kafka
