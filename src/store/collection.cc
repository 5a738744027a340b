#include "store/collection.h"

#include <algorithm>

#include "base/check.h"

namespace weir {
namespace {

// It bounds the search among them, and the wait for their sorting.
constexpr std::size_t kMaxUnsorted = 256;
constexpr std::size_t kFewUnsorted = 7;

}  // namespace

void Collection::Add(Entry* entry) {
  if (unsorted_.size() == kMaxUnsorted) Sort();
  unsorted_.reserve(kFewUnsorted);
  unsorted_.push_back(entry);
}

void Collection::Replace(const Entry* entry, Entry* successor) {
  if (const auto found = std::ranges::find(unsorted_, entry); found != unsorted_.end()) {
    *found = successor;
  } else {
    sorted_.find(ProbeOf(entry->key()))->entry = successor;
  }
}

void Collection::Remove(const Entry* entry) {
  if (const auto found = std::ranges::find(unsorted_, entry); found != unsorted_.end()) {
    *found = unsorted_.back();
    unsorted_.pop_back();
    if (unsorted_.capacity() > kFewUnsorted + 4 * unsorted_.size()) unsorted_.shrink_to_fit();
  } else {
    WEIR_CHECK(sorted_.erase(ProbeOf(entry->key())) == 1);
  }
}

Collection::Range Collection::From(std::string_view key) {
  if (!unsorted_.empty()) Sort();
  return {sorted_.lower_bound(ProbeOf(key)), sorted_.end()};
}

void Collection::Sort() {
  for (const Entry* entry : unsorted_) __builtin_prefetch(entry->key().data());
  // List chunks, and rows from disk, come in ascending order.
  for (Entry* entry : unsorted_)
    sorted_.insert(sorted_.end(), {ProbeOf(entry->key()).chunk, entry});
  unsorted_ = std::vector<Entry*>();
}

}  // namespace weir
