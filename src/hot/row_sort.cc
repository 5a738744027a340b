#include "hot/row_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <span>

#include "base/key_chunk.h"
#include "runtime/pages.h"

namespace weir {
namespace {

constexpr std::size_t kSmallRange = 48;
constexpr std::size_t kMaxDepth = 128;  // Beyond it, whole keys are compared. It bounds recursion.
constexpr std::size_t kRowsAhead = 8;

struct SortItem {
  KeyChunk chunk;
  const HotRow* entry;
};

void Prefetch(std::span<const SortItem> items, std::size_t index) {
  if (index < items.size()) items[index].entry->Prefetch();
}

// Visits ranges of a batch from left to right. Entries are fetched ahead across the ends of ranges,
// since most are too short to hide the wait.
class Emitter {
 public:
  Emitter(std::span<const SortItem> batch, RowVisitor visit) : batch_(batch), visit_(visit) {}

  Status SortAndVisit(std::span<SortItem> items) {
    const auto first = static_cast<std::size_t>(items.data() - batch_.data());
    FetchUpTo(first + std::min(items.size(), kSmallRange));
    std::sort(items.begin(), items.end(), [](const SortItem& a, const SortItem& b) {
      return a.chunk != b.chunk ? a.chunk < b.chunk
                                : CompareBytes(a.entry->key(), b.entry->key()) < 0;
    });
    for (std::size_t i = 0; i < items.size(); ++i) {
      FetchUpTo(std::min(fetched_ + 2, first + i + kSmallRange));
      WEIR_RETURN_IF_ERROR(visit_(items[i].entry->key(), items[i].entry->row()));
    }
    return {};
  }

  // The items from here on have been moved.
  void FetchAgainFrom(const SortItem& item) { fetched_ = &item - batch_.data(); }

 private:
  void FetchUpTo(std::size_t end) {
    while (fetched_ < end) Prefetch(batch_, fetched_++);
  }

  std::span<const SortItem> batch_;
  RowVisitor visit_;
  std::size_t fetched_ = 0;
};

// Returns the bits in which the chunks differ.
KeyChunk LoadChunks(std::span<SortItem> items, std::size_t depth) {
  KeyChunk varying;
  for (std::size_t i = 0; i < items.size(); ++i) {
    Prefetch(items, i + kRowsAhead);
    items[i].chunk = KeyChunk::At(items[i].entry->key(), depth);
    varying.high |= items[i].chunk.high ^ items[0].chunk.high;
    varying.low |= items[i].chunk.low ^ items[0].chunk.low;
  }
  return varying;
}

KeyChunk VaryingBits(std::span<const SortItem> items) {
  KeyChunk varying;
  for (const SortItem& item : items) {
    varying.high |= item.chunk.high ^ items[0].chunk.high;
    varying.low |= item.chunk.low ^ items[0].chunk.low;
  }
  return varying;
}

// A most-significant-digit radix sort in place, which passes over the bits that all keys share.
// REQUIRES: the chunks are those at `depth`, and the keys agree before it.
Status RadixSortAndVisit(std::span<SortItem> items, std::size_t depth, KeyChunk varying,
                         Emitter& out) {
  while (varying == KeyChunk() && items.size() > 1 && depth < kMaxDepth) {
    depth += KeyChunk::kBytes;
    varying = LoadChunks(items, depth);
  }
  if (items.size() <= kSmallRange || varying == KeyChunk()) return out.SortAndVisit(items);

  const auto word = varying.high != 0 ? &KeyChunk::high : &KeyChunk::low;
  const int shift = std::max(0, 56 - std::countl_zero(varying.*word));
  const auto digit = [&](const SortItem& item) { return (item.chunk.*word >> shift) & 0xFF; };

  std::array<std::uint32_t, 256> next = {};
  std::array<std::uint32_t, 256> end = {};
  for (const SortItem& item : items) ++end[digit(item)];
  for (std::size_t d = 1; d < end.size(); ++d) end[d] += next[d] = end[d - 1];
  for (std::size_t d = 0; d < end.size(); ++d) {
    // Each swap settles one item, and none waits for the one before it.
    while (next[d] < end[d]) {
      for (std::size_t i = next[d]; i < end[d]; ++i) {
        std::swap(items[i], items[next[digit(items[i])]++]);
      }
    }
  }

  out.FetchAgainFrom(items.front());
  for (std::size_t d = 0, begin = 0; d < end.size(); begin = end[d++]) {
    const std::span<SortItem> part = items.subspan(begin, end[d] - begin);
    if (part.empty()) continue;
    WEIR_RETURN_IF_ERROR(RadixSortAndVisit(part, depth, VaryingBits(part), out));
  }
  return {};
}

// REQUIRES: the chunk is the key's first.
StateId StateOfItem(const SortItem& item) { return item.chunk.high << 16 | item.chunk.low >> 48; }

}  // namespace

Status WriteInKeyOrder(const std::deque<HotRow*>& entries, const Batches& batches) {
  BulkVector<SortItem> items;
  items.reserve(entries.size());
  for (const HotRow* entry : entries) items.push_back({.entry = entry});

  std::map<StateId, std::uint64_t> bytes_by_state;
  std::uint64_t all_bytes = 0;
  auto last = bytes_by_state.end();
  for (std::size_t i = 0; i < items.size(); ++i) {
    Prefetch(items, i + kRowsAhead);
    const HotRow& entry = *items[i].entry;
    items[i].chunk = KeyChunk::At(entry.key(), 0);
    if (last == bytes_by_state.end() || last->first != StateOfItem(items[i])) {
      last = bytes_by_state.try_emplace(StateOfItem(items[i])).first;
    }
    last->second += entry.key_size + entry.row_size;
    all_bytes += entry.key_size + entry.row_size;
  }

  const auto write = [&](std::span<SortItem> batch) {
    return batches.write([&](RowVisitor visit) {
      Emitter out(batch, visit);
      return RadixSortAndVisit(batch, 0, VaryingBits(batch), out);
    });
  };
  std::span<SortItem> rest = items;
  for (const auto& [state, bytes] : bytes_by_state) {
    if (bytes == all_bytes || !batches.goes_alone(bytes, all_bytes)) continue;
    const std::span<SortItem> others = std::ranges::partition(
        rest, [id = state](const SortItem& item) { return StateOfItem(item) == id; });
    WEIR_RETURN_IF_ERROR(write(rest.first(rest.size() - others.size())));
    rest = others;
  }
  return rest.empty() ? Status() : write(rest);
}

}  // namespace weir
