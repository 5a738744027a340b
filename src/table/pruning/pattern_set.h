#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/pruning/automaton.h"

namespace weir::pruning {

// Only this many bytes of a value are looked at. It bounds every recursion over an automaton, and
// keeps expressions within the nesting and repeat limits of common engines.
inline constexpr std::size_t kMaxPatternBytes = 200;

// The distinct values of a field, in bounded memory. When they become too many or too varied for an
// expression to tell apart, the set keeps patterns that each stand for many values: with every
// digit standing for all ten if that halves their number, and otherwise ever shorter prefixes.
class PatternSet {
 public:
  explicit PatternSet(std::size_t expression_bytes);

  // True if this very value is known to have been added before.
  bool Add(std::string_view value);

  // Returns the start of the minimal automaton of the patterns. REQUIRES: something was added.
  StateId AddTo(Automaton& automaton) const;

  std::size_t memory_bytes() const;

 private:
  struct Shape {
    std::size_t length = kMaxPatternBytes;  // A pattern this long stands for all that it starts.
    bool any_digit = false;                 // '0' stands for every digit.
  };

  // The words hold all of a short pattern, so that most look-ups touch one cache line.
  struct Slot {
    static constexpr std::uint32_t kFree = ~std::uint32_t{0};

    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    std::uint32_t size = kFree;
    std::uint32_t offset = 0;  // In text_.
  };

  PatternSet(std::size_t capacity, Shape shape, std::size_t expected_count);

  template <bool kAnyDigit>
  bool FindOrInsert(std::string_view value);
  bool FindOrInsert(std::string_view value);
  void Insert(std::string_view value, Slot key, Slot& free_slot);
  std::size_t HomeOf(const Slot& key) const;
  void CountVariety(std::string_view pattern);

  bool Overfull() const;
  void Coarsen();
  PatternSet Reshaped(Shape shape) const;
  std::vector<std::string_view> Patterns() const;

  std::size_t capacity_;
  Shape shape_;
  std::vector<Slot> slots_;  // Open addressing, at most half full.
  int hash_shift_;
  std::size_t count_ = 0;
  std::string text_;

  // Roughly how many different runs of four bytes the patterns have. An expression holds about one
  // for each of its bytes, so this tells random values from structured ones after a few hundred.
  std::size_t variety_ = 0;
  std::vector<std::uint64_t> seen_runs_;  // A bit for each hash of a run.
};

}  // namespace weir::pruning
