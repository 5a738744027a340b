#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>

namespace weir::pruning {

using IdPair = std::pair<std::uint32_t, std::uint32_t>;

struct IdPairHash {
  std::size_t operator()(IdPair ids) const noexcept {
    return std::uint64_t{ids.first} << 32 | ids.second;
  }
};

// Abseil's map would need its shared libraries, and the library in the jar stands alone.
using PairMap = std::unordered_map<IdPair, std::uint32_t, IdPairHash>;

}  // namespace weir::pruning
