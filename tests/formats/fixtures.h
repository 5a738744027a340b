#pragma once

// tests/formats/<format>/<writer>/ holds snapshots as some build of Weir wrote them, each beside
// its dump. They are never changed: a new format gets a new folder, from weir-make-fixtures.

#include <array>
#include <string>
#include <string_view>

#include "support/history.h"

namespace weir::test {

inline constexpr History::Shape kSmallShape = {.parallelism = 1, .key_groups = 4};
inline constexpr History::Shape kJobShape = {.parallelism = 3, .key_groups = 16};

// A replay of events.csv that was stopped halfway.
struct ReplayFixture {
  std::string Command(std::string_view more) const {
    return "replay events.csv --key k --time t " + std::string(flags) + " " + std::string(more);
  }

  std::string_view name;
  std::string_view flags;
};

inline constexpr int kEvents = 120;
inline constexpr std::string_view kStopHalfway = "--stop-after 60 --parallelism 2";
inline constexpr std::array<ReplayFixture, 3> kReplays = {{
    {"latest", "--filter both --ttl 1m --index a"},
    {"sliding", "--window sliding:40s/20s --out-of-order 30s --salt 2"},
    {"session", "--window session:5s --out-of-order 30s"},
}};

}  // namespace weir::test
