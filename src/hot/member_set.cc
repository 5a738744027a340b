#include "hot/member_set.h"

#include <algorithm>

#include "base/check.h"

namespace weir {
namespace {

// It bounds the search among them, and the wait for their sorting.
constexpr std::size_t kMaxUnsorted = 256;
constexpr std::size_t kFewUnsorted = 7;

}  // namespace

void MemberSet::Add(HotRow* entry) {
  if (unsorted_.size() == kMaxUnsorted) Sort();
  unsorted_.reserve(kFewUnsorted);
  unsorted_.push_back(entry);
}

void MemberSet::Replace(const HotRow* entry, HotRow* successor) {
  if (const auto found = std::ranges::find(unsorted_, entry); found != unsorted_.end()) {
    *found = successor;
  } else {
    sorted_.find(ProbeOf(entry->key()))->entry = successor;
  }
}

void MemberSet::Remove(const HotRow* entry) {
  if (const auto found = std::ranges::find(unsorted_, entry); found != unsorted_.end()) {
    *found = unsorted_.back();
    unsorted_.pop_back();
    if (unsorted_.capacity() > kFewUnsorted + 4 * unsorted_.size()) unsorted_.shrink_to_fit();
  } else {
    WEIR_CHECK(sorted_.erase(ProbeOf(entry->key())) == 1);
  }
}

MemberSet::Range MemberSet::From(std::string_view key) {
  if (!unsorted_.empty()) Sort();
  return {sorted_.lower_bound(ProbeOf(key)), sorted_.end()};
}

void MemberSet::Sort() {
  for (const HotRow* entry : unsorted_) __builtin_prefetch(entry->key().data());
  // List chunks, and rows from disk, come in ascending order.
  for (HotRow* entry : unsorted_)
    sorted_.insert(sorted_.end(), {ProbeOf(entry->key()).chunk, entry});
  unsorted_ = std::vector<HotRow*>();
}

}  // namespace weir
