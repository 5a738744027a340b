#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hot/hash_index.h"
#include "state/locator.h"

namespace weir {

// Records tend to read the same states in the same windows, each under its own key. When a key's
// first read is like that of the key before, this asks for all the values that that key went on to
// read. They then wait for main memory together, and not in turn. A wrong guess costs only time.
class ReadAhead {
 public:
  void BeforeRead(const Locator& locator, StateId state, const HashIndex& index) {
    if (locator.name_space().empty()) return;  // Even this much work slows a lone read by 8%.
    const Read read = {state, locator.namespace_hash()};
    if (locator.key_hash() != key_hash_) {
      key_hash_ = locator.key_hash();
      if (size_ > 1 && reads_[0] == read) Prefetch(index);
      reads_[0] = read;
      size_ = 1;
    } else if (size_ < reads_.size() && reads_[size_ - 1] != read) {
      reads_[size_++] = read;
    }
  }

 private:
  struct Read {
    StateId state = 0;
    std::uint64_t namespace_hash = 0;

    friend bool operator==(const Read&, const Read&) = default;
  };

  void Prefetch(const HashIndex& index) const;

  std::uint64_t key_hash_ = 0;
  std::size_t size_ = 1;
  std::array<Read, 16> reads_;
};

}  // namespace weir
