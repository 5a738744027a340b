#pragma once

// Keys and values are mostly so short that a call to the C library costs more than the work.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/coding.h"

namespace weir {

template <typename Word>
Word LoadWord(const char* bytes) {
  Word word;
  std::memcpy(static_cast<void*>(&word), bytes, sizeof word);
  return word;
}

[[gnu::always_inline]] inline bool SameBytes(std::string_view a, std::string_view b) {
  using Word = std::uint64_t;
  if (a.size() != b.size()) return false;
  if (a.size() < sizeof(Word) || a.size() > 128) return a == b;
  const std::size_t last = a.size() - sizeof(Word);
  Word difference = LoadWord<Word>(&a[last]) ^ LoadWord<Word>(&b[last]);
  for (std::size_t at = 0; at < last; at += sizeof(Word)) {
    difference |= LoadWord<Word>(&a[at]) ^ LoadWord<Word>(&b[at]);
  }
  return difference == 0;
}

// As a.compare(b).
[[gnu::always_inline]] inline int CompareBytes(std::string_view a, std::string_view b) {
  using Word = std::uint64_t;
  const std::size_t size = std::min(a.size(), b.size());
  if (size < sizeof(Word) || size > 128) return a.compare(b);
  const std::size_t last = size - sizeof(Word);
  for (std::size_t at = 0;; at = std::min(at + sizeof(Word), last)) {
    const auto of_a = LoadBigEndian<Word>(&a[at]);
    const auto of_b = LoadBigEndian<Word>(&b[at]);
    if (of_a != of_b) return of_a < of_b ? -1 : 1;
    if (at == last) return int{a.size() > size} - int{b.size() > size};
  }
}

// Moves from kHalf to twice as many bytes, as two pieces that may overlap.
template <std::size_t kHalf>
[[gnu::always_inline]] inline void MoveInHalves(std::string_view from, char* to) {
  struct Half {
    char bytes[kHalf];
  };
  const auto head = LoadWord<Half>(from.data());
  const auto tail = LoadWord<Half>(from.data() + from.size() - kHalf);
  std::memcpy(to, &head, kHalf);
  std::memcpy(to + from.size() - kHalf, &tail, kHalf);
}

// As memmove(), and `from` may be null if it is empty.
[[gnu::always_inline]] inline void MoveBytes(std::string_view from, char* to) {
  if (from.size() >= 8 && from.size() <= 16) {
    MoveInHalves<8>(from, to);
  } else if (from.size() > 16 && from.size() <= 32) {
    MoveInHalves<16>(from, to);
  } else if (from.size() == 1) {
    *to = from[0];
  } else if (from.size() > 32 && from.size() <= 64) {
    MoveInHalves<32>(from, to);
  } else if (!from.empty()) {
    std::memmove(to, from.data(), from.size());
  }
}

}  // namespace weir
