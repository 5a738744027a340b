#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace weir {

// Holds a time, or none, for each of some groups, and knows which is earliest: a tournament tree,
// in which each inner node is the winner of its two children. Ties go to the lower group.
class EarliestGroup {
 public:
  struct Entry {
    std::int64_t time;
    std::uint32_t group;  // Counted from 0.
  };

  EarliestGroup(std::uint32_t groups, std::optional<std::int64_t> time)
      : leaves_(std::bit_ceil(groups)), nodes_(2 * leaves_, kNone) {
    for (std::uint32_t group = 0; time && group < groups; ++group) {
      nodes_[leaves_ + group] = {*time, group};
    }
    for (std::size_t node = leaves_ - 1; node > 0; --node) Play(node);
  }

  std::optional<Entry> earliest() const {
    return nodes_[1].group == kNone.group ? std::nullopt : std::optional(nodes_[1]);
  }

  void Set(std::uint32_t group, std::optional<std::int64_t> time) {
    nodes_[leaves_ + group] = time ? Entry{*time, group} : kNone;
    for (std::size_t node = (leaves_ + group) / 2; node > 0; node /= 2) Play(node);
  }

  void LowerTo(std::uint32_t group, std::int64_t time) {
    if (Before({time, group}, nodes_[leaves_ + group])) Set(group, time);
  }

 private:
  static constexpr Entry kNone = {INT64_MAX, UINT32_MAX};

  static bool Before(const Entry& a, const Entry& b) {
    return a.time != b.time ? a.time < b.time : a.group < b.group;
  }

  void Play(std::size_t node) {
    nodes_[node] = nodes_[2 * node + (Before(nodes_[2 * node + 1], nodes_[2 * node]) ? 1 : 0)];
  }

  std::size_t leaves_;
  std::vector<Entry> nodes_;  // The root is nodes_[1].
};

}  // namespace weir
