#include "hot/row_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <span>
#include <vector>

#include "base/check.h"
#include "base/key_chunk.h"
#include "runtime/pages.h"

namespace weir {
namespace {

constexpr std::size_t kSmallRange = 48;
constexpr std::size_t kMaxDepth = 128;  // Beyond it, whole keys are compared. It bounds recursion.
constexpr std::size_t kRowsAhead = 16;
constexpr std::size_t kCacheLineBytes = 64;
constexpr std::size_t kBytesWithAKey = 56;
constexpr std::size_t kMostBytesAhead = 384;

struct SortItem {
  KeyChunk chunk;
  HotRow* entry;
};

// A key's first chunk has the rank of its state in place of the long id:
//
//   group u16 | rank u24 | the first bytes of the rest
constexpr int kRankShift = 24;
constexpr std::uint64_t kRankMask = (1 << 24) - 1;
constexpr std::size_t kBytesInFirstChunk = 11;

KeyChunk FirstChunk(const HotRow& entry, std::uint64_t rank) {
  const std::string_view rest = entry.rest_of_key();
  return {std::uint64_t{entry.group()} << 48 | rank << kRankShift |
              KeyChunk::PaddedWordAt(rest, 0) >> 40,
          KeyChunk::PaddedWordAt(rest, 3)};
}

std::uint64_t RankOf(const SortItem& item) { return item.chunk.high >> kRankShift & kRankMask; }

void Prefetch(std::span<const SortItem> items, std::size_t index, std::size_t bytes) {
  if (index >= items.size()) return;
  const char* const start = reinterpret_cast<const char*>(items[index].entry);
  for (std::size_t at = 0; at < bytes; at += kCacheLineBytes) __builtin_prefetch(start + at);
  __builtin_prefetch(start + bytes - 1);
}

// Visits ranges of a batch from left to right. Entries are fetched ahead across the ends of ranges,
// since most are too short to hide the wait.
class Emitter {
 public:
  Emitter(std::span<const SortItem> batch, std::size_t mean_bytes, const StateNumbers& states,
          RowVisitor visit)
      : batch_(batch),
        bytes_ahead_(std::min(sizeof(HotRow) + mean_bytes, kMostBytesAhead)),
        states_(states),
        visit_(visit) {}

  Status SortAndVisit(std::span<SortItem> items) {
    const auto first = static_cast<std::size_t>(items.data() - batch_.data());
    FetchUpTo(first + std::min(items.size(), kSmallRange));
    std::sort(items.begin(), items.end(), [](const SortItem& a, const SortItem& b) {
      return a.chunk != b.chunk ? a.chunk < b.chunk
                                : CompareBytes(a.entry->rest_of_key(), b.entry->rest_of_key()) < 0;
    });
    for (std::size_t i = 0; i < items.size(); ++i) {
      FetchUpTo(std::min(fetched_ + 2, first + i + kSmallRange));
      WEIR_RETURN_IF_ERROR(visit_(items[i].entry->key(states_, key_), items[i].entry->row()));
    }
    return {};
  }

  // The items from here on have been moved.
  void FetchAgainFrom(const SortItem& item) { fetched_ = &item - batch_.data(); }

 private:
  void FetchUpTo(std::size_t end) {
    while (fetched_ < end) Prefetch(batch_, fetched_++, bytes_ahead_);
  }

  std::span<const SortItem> batch_;
  std::size_t bytes_ahead_;  // Of each entry, whose own size is not known before it has come.
  const StateNumbers& states_;
  RowVisitor visit_;
  HotRow::KeyBuffer key_;
  std::size_t fetched_ = 0;
};

// Returns the bits in which the chunks differ.
KeyChunk LoadChunks(std::span<SortItem> items, std::size_t depth) {
  KeyChunk varying;
  for (std::size_t i = 0; i < items.size(); ++i) {
    Prefetch(items, i + kRowsAhead, kBytesWithAKey);
    items[i].chunk = KeyChunk::At(items[i].entry->rest_of_key(), depth);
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
// REQUIRES: the chunks end at `depth` in the rest of the keys, and the keys agree before them.
Status RadixSortAndVisit(std::span<SortItem> items, std::size_t depth, KeyChunk varying,
                         Emitter& out) {
  while (varying == KeyChunk() && items.size() > 1 && depth < kMaxDepth) {
    varying = LoadChunks(items, depth);
    depth += KeyChunk::kBytes;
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

struct StateTally {
  std::uint64_t rank = 0;
  std::uint64_t bytes = 0;
};
using StateTallies = std::map<StateId, StateTally>;

// Ranks are known only at the end, so states are first numbered as they are met.
StateTallies LoadFirstChunks(std::span<SortItem> items, const StateNumbers& states,
                             std::optional<Era> new_era) {
  StateTallies tallies;
  auto last = tallies.end();
  for (std::size_t i = 0; i < items.size(); ++i) {
    Prefetch(items, i + kRowsAhead, kBytesWithAKey);
    HotRow& entry = *items[i].entry;
    if (new_era) entry.set_era(*new_era);
    if (const StateId state = entry.state(states); last == tallies.end() || last->first != state) {
      last = tallies.try_emplace(state, StateTally{tallies.size()}).first;
    }
    items[i].chunk = FirstChunk(entry, last->second.rank);
    last->second.bytes += kStatePrefixBytes + entry.rest_of_key().size() + entry.row_size();
  }
  if (tallies.size() <= 1) return tallies;

  WEIR_CHECK(tallies.size() <= kRankMask);
  std::vector<std::uint64_t> ranks(tallies.size());
  std::uint64_t rank = 0;
  for (auto& [state, tally] : tallies) {
    ranks[tally.rank] = rank;
    tally.rank = rank++;
  }
  for (SortItem& item : items)
    item.chunk.high ^= (RankOf(item) ^ ranks[RankOf(item)]) << kRankShift;
  return tallies;
}

}  // namespace

Status WriteInKeyOrder(const std::deque<HotRow*>& entries, const StateNumbers& states,
                       std::optional<Era> new_era, const Batches& batches) {
  BulkVector<SortItem> items;
  items.reserve(entries.size());
  for (HotRow* entry : entries) items.push_back({.entry = entry});
  const StateTallies tallies = LoadFirstChunks(items, states, new_era);
  std::uint64_t all_bytes = 0;
  for (const auto& [state, tally] : tallies) all_bytes += tally.bytes;

  const auto write = [&](std::span<SortItem> batch) {
    return batches.write([&](RowVisitor visit) {
      Emitter out(batch, all_bytes / items.size(), states, visit);
      return RadixSortAndVisit(batch, kBytesInFirstChunk, VaryingBits(batch), out);
    });
  };
  std::span<SortItem> rest = items;
  for (const auto& [state, tally] : tallies) {
    if (tally.bytes == all_bytes || !batches.goes_alone(tally.bytes, all_bytes)) continue;
    const std::span<SortItem> others = std::ranges::partition(
        rest, [rank = tally.rank](const SortItem& item) { return RankOf(item) == rank; });
    WEIR_RETURN_IF_ERROR(write(rest.first(rest.size() - others.size())));
    rest = others;
  }
  return rest.empty() ? Status() : write(rest);
}

}  // namespace weir
