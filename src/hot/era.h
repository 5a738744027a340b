#pragma once

#include <bit>
#include <cstdint>

namespace weir {

// When a row in memory was last written, in four bytes. Until the drain meets the row, that is its
// place among the changes of all generations, and from then on the number of its generation. Places
// wrap around, which is safe because no row keeps one for long.
class Era {
 public:
  // So many places and generations can be told apart.
  static constexpr std::uint32_t kLimit = 1U << 31;

  // That of a row which was only read.
  Era() = default;
  static Era OfPlace(std::uint32_t place) { return Era(place << 1 | 1); }
  static Era OfGeneration(std::uint32_t number) { return Era(number << 1); }

  // How far its place lies after `first`. At least kLimit if it has none.
  std::uint32_t PlacesAfter(std::uint32_t first) const {
    return std::rotr(bits_ - OfPlace(first).bits_, 1);
  }
  // At least kLimit while it has a place.
  std::uint32_t generation() const { return std::rotr(bits_, 1); }

 private:
  explicit Era(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t bits_ = 0;
};

}  // namespace weir
