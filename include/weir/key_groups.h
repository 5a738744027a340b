#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

// Every key belongs to one key group, and an instance owns a contiguous range of groups. The number
// of groups is fixed for the life of a job's state, and is the highest parallelism it can reach.
using KeyGroup = std::uint32_t;

inline constexpr std::uint32_t kMaxKeyGroups = 32768;

// The groups from `begin` up to, but not including, `end`.
struct KeyGroupRange {
  KeyGroup begin = 0;
  KeyGroup end = 0;

  bool empty() const { return end <= begin; }
  std::uint32_t size() const { return empty() ? 0 : end - begin; }
  bool Contains(KeyGroup group) const { return group >= begin && group < end; }
  KeyGroupRange Intersect(KeyGroupRange other) const {
    return {begin > other.begin ? begin : other.begin, end < other.end ? end : other.end};
  }

  friend bool operator==(KeyGroupRange, KeyGroupRange) = default;
};

// How a key finds its group. Snapshots record it, so the numbers are fixed.
enum class KeyHash : std::uint8_t {
  kXxh3 = 0,   // Xxh3KeyGroup() of the key's bytes.
  kFlink = 1,  // FlinkKeyGroup() of Java's hashCode(). Keys are int32, int64 or UTF-8 strings.
  kHost = 2,   // The host names the group along with each key.
};

// REQUIRES, for all below: 1 <= parallelism <= key_groups <= kMaxKeyGroups.

KeyGroup Xxh3KeyGroup(std::string_view key, std::uint32_t key_groups);

// Flink's assignment. The overloads take the key itself: an int32 is its own hash code, so that one
// also serves any other type whose hashCode() is known.
KeyGroup FlinkKeyGroup(std::int32_t key, std::uint32_t key_groups);
KeyGroup FlinkKeyGroup(std::int64_t key, std::uint32_t key_groups);
KeyGroup FlinkKeyGroup(std::string_view utf8_key, std::uint32_t key_groups);

// Groups are dealt to instances as Flink deals them, whatever the hash.
KeyGroupRange RangeOfInstance(std::uint32_t instance, std::uint32_t parallelism,
                              std::uint32_t key_groups);
std::uint32_t InstanceOfGroup(KeyGroup group, std::uint32_t parallelism, std::uint32_t key_groups);

}  // namespace weir
