#include "lsm/key_bounds.h"

#include <algorithm>

namespace weir {
namespace {

constexpr std::size_t kBoundBytes = 1 << 10;

// How much of two keys it takes to tell them apart.
std::size_t BytesToKeep(const std::string& key, const std::string& neighbour) {
  const auto shared = std::ranges::mismatch(key, neighbour).in1 - key.begin();
  return std::max(kBoundBytes, static_cast<std::size_t>(shared) + 1);
}

void RoundDown(std::string& key, std::size_t keep) { key.substr(0, keep).swap(key); }

void RoundUp(std::string& key, std::size_t keep) {
  const std::size_t last = key.find_first_not_of('\xFF', keep);
  if (last == std::string::npos) return;
  RoundDown(key, last + 1);
  key.back() = static_cast<char>(static_cast<unsigned char>(key.back()) + 1);
}

}  // namespace

void ShortenKeyBounds(std::span<TableInfo> run, const KeyRange& range) {
  if (run.empty()) return;
  std::size_t keep = BytesToKeep(run.front().smallest_key, range.from);
  for (auto file = run.begin(); file != run.end(); ++file) {
    RoundDown(file->smallest_key, keep);
    const auto next = std::next(file);
    keep = BytesToKeep(file->largest_key, next == run.end() ? range.to : next->smallest_key);
    RoundUp(file->largest_key, keep);
  }
}

}  // namespace weir
