#pragma once

// Stored keys. Integers are big-endian, so byte order is numeric order.
//
//   scope  = group u16 | state u64 | sized key | sized namespace
//   row    = scope | tag | suffix
//   clear  = scope
//   timer  = group u16 | state u64 | tag 0 | time | sized key | namespace
//
// The group leads, so that a range of groups is a range of bytes. The sizes keep ("a", "bc") apart
// from ("ab", "c"). A clear is a deletion of all that older runs have in its scope.
//
// Group 5, state 0x11..11, key "a", a value:  00 05 | 11 11 11 11 11 11 11 11 | 01 61 | 00 | 01

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/coding.h"
#include "weir/key_groups.h"

namespace weir {

// A hash of the state's names, so that instances agree on it without talking to each other.
using StateId = std::uint64_t;
StateId StateIdOf(std::string_view owner, std::string_view name);

enum class Tag : char {
  kMember = 0,    // A map entry, or a timer.
  kValue = 1,     // A value.
  kSide = 2,      // The times of a value or map entry; see row.h.
  kFragment = 3,  // Elements of a list, under a number. A list is all rows of its scope, in order.
};

// Timers are read in order and die in order, so they have files of their own.
enum class Family : std::uint8_t { kRows = 0, kTimers = 1 };

inline constexpr std::size_t kGroupBytes = 2;
inline constexpr std::size_t kStatePrefixBytes = kGroupBytes + sizeof(StateId);
inline constexpr std::size_t kTimerTimeOffset = kStatePrefixBytes + 1;

// After a timer's time, it is higher than any sized key, because no varint is that long.
inline constexpr std::string_view kAfterAllKeys = "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";

constexpr std::size_t ShortestKey(Family family) {
  return family == Family::kRows ? kStatePrefixBytes + 2 : kTimerTimeOffset + kTimeBytes + 1;
}

// REQUIRES, for these three: the key is long enough.
inline KeyGroup GroupOf(std::string_view key) { return LoadBigEndian<std::uint16_t>(key.data()); }
inline StateId StateOf(std::string_view key) {
  return LoadBigEndian<StateId>(key.data() + kGroupBytes);
}
inline std::int64_t TimeOf(std::string_view timer) {
  return LoadTime(timer.data() + kTimerTimeOffset);
}

// No key of the group and state is lower.
std::string StatePrefix(KeyGroup group, StateId state = 0);

// The length of a row's scope, or zero if the bytes do not hold a whole one.
std::size_t ScopeSize(std::string_view row_key);

inline bool IsClear(std::string_view row_key) { return ScopeSize(row_key) == row_key.size(); }

// Higher than every key of the scope, and lower than those of the next.
inline std::string EndOfScope(std::string_view scope) { return std::string(scope) + '\xFF'; }

// The number in a fragment's key, or zero for any other key.
std::uint64_t FragmentNumberOf(std::string_view row_key, std::size_t scope_size);

struct KeyParts {
  KeyGroup group = 0;
  StateId state = 0;
  std::string_view key;
  std::string_view name_space;
  Tag tag = Tag::kMember;
  std::string_view suffix;  // Of a row.
  std::int64_t time = 0;    // Of a timer.
};

std::optional<KeyParts> ParseKey(Family family, std::string_view stored);
void AppendKey(Family family, const KeyParts& parts, std::string& out);

// The order in which the timers of one queue fire: by time, then group, then the rest.
bool FiresBefore(std::string_view timer, std::string_view other);

}  // namespace weir
