#include "table/pruning/pattern_set.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

namespace weir::pruning {
namespace {

// The capacity is the expression's byte budget, within these limits.
constexpr std::size_t kMinCapacity = 1024;
constexpr std::size_t kMaxCapacity = 1 << 20;

// Values that share their parts can outnumber the bytes of their expression. Prefixes rarely do.
constexpr std::size_t kValuesPerCapacity = 4;
constexpr std::size_t kCapacityPerPrefix = 4;
constexpr std::size_t kTextPerCapacity = 64;

// A smaller table is kept an eighth full, since each second probe is a mispredicted branch.
constexpr std::size_t kSparseSlots = 8192;

constexpr std::size_t kInlineBytes = 16;
constexpr std::uint64_t kOddConstant = 0x9E3779B97F4A7C15;
constexpr std::uint64_t kOtherOddConstant = 0xD6E8FEB86659FD93;

template <typename T>
std::uint64_t Load(const char* bytes) {
  T word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Turns each ASCII digit among eight bytes into '0'.
template <bool kAnyDigit>
std::uint64_t Fold(std::uint64_t word) {
  if constexpr (!kAnyDigit) return word;
  constexpr std::uint64_t kEach = 0x0101010101010101;
  const std::uint64_t distance = word ^ (kEach * '0');
  const std::uint64_t ten_or_more = ((distance & (kEach * 0x7F)) + kEach * (0x80 - 10)) | distance;
  return word & ~(((~ten_or_more >> 7) & kEach) * 0x0F);
}

// Two words that, with its size, identify a value of up to kInlineBytes. Of a longer one, the first
// is a hash.
template <bool kAnyDigit>
std::pair<std::uint64_t, std::uint64_t> WordsOf(std::string_view value) {
  const char* bytes = value.data();
  const std::size_t size = value.size();
  if (size >= 8) {
    std::uint64_t head = Fold<kAnyDigit>(Load<std::uint64_t>(bytes));
    for (std::size_t at = 8; at + 8 < size; at += 8) {
      head = std::rotl(head * kOddConstant, 29) ^ Fold<kAnyDigit>(Load<std::uint64_t>(bytes + at));
    }
    return {head, Fold<kAnyDigit>(Load<std::uint64_t>(bytes + size - 8))};
  }
  std::uint64_t word = 0;
  if (size >= 4) {
    word = Load<std::uint32_t>(bytes) << 32 | Load<std::uint32_t>(bytes + size - 4);
  } else if (size > 0) {
    word = Load<std::uint8_t>(bytes) << 16 | Load<std::uint8_t>(bytes + size / 2) << 8 |
           Load<std::uint8_t>(bytes + size - 1);
  }
  return {Fold<kAnyDigit>(word), 0};
}

// Compares all that the tail word leaves out.
template <bool kAnyDigit>
bool SameBeforeTail(std::string_view value, const char* pattern) {
  for (std::size_t at = 0; at + 8 < value.size(); at += 8) {
    const std::uint64_t word = Fold<kAnyDigit>(Load<std::uint64_t>(value.data() + at));
    if (word != Load<std::uint64_t>(pattern + at)) return false;
  }
  return true;
}

// Builds from the leaves up, so that equal endings are shared as soon as they are made.
struct SortedPatternBuilder {
  // The state after `depth` bytes, which all of `patterns` have in common.
  StateId Build(std::span<const std::string_view> patterns, std::size_t depth) {
    if (depth == open_length) return Automaton::kAcceptAll;
    const bool accepting = patterns.front().size() == depth;
    const std::size_t first_edge = pending.size();
    for (auto run = patterns.begin() + (accepting ? 1 : 0); run != patterns.end();) {
      const char symbol = (*run)[depth];
      const auto run_end = std::find_if(
          run + 1, patterns.end(), [&](std::string_view other) { return other[depth] != symbol; });
      const StateId target = Build({run, run_end}, depth + 1);
      const auto byte = static_cast<std::uint8_t>(symbol);
      pending.push_back({byte, any_digit && byte == '0' ? std::uint8_t{'9'} : byte, target});
      run = run_end;
    }
    const StateId state = automaton.Intern(accepting, std::span(pending).subspan(first_edge));
    pending.resize(first_edge);
    return state;
  }

  Automaton& automaton;
  std::size_t open_length;
  bool any_digit;
  std::vector<Edge> pending;
};

}  // namespace

PatternSet::PatternSet(std::size_t expression_bytes)
    : PatternSet(std::clamp(expression_bytes, kMinCapacity, kMaxCapacity), Shape(), 128) {}

PatternSet::PatternSet(std::size_t capacity, Shape shape, std::size_t expected_count)
    : capacity_(capacity),
      shape_(shape),
      slots_(std::bit_ceil(2 * expected_count)),
      hash_shift_(std::countl_zero(std::uint64_t{slots_.size() - 1})),
      seen_runs_(std::bit_ceil(capacity) / 8) {}

bool PatternSet::Add(std::string_view value) {
  if (FindOrInsert(value)) return !shape_.any_digit && value.size() < shape_.length;
  while (Overfull()) Coarsen();
  return false;
}

inline bool PatternSet::FindOrInsert(std::string_view value) {
  value = {value.data(), std::min(value.size(), shape_.length)};
  return shape_.any_digit ? FindOrInsert<true>(value) : FindOrInsert<false>(value);
}

template <bool kAnyDigit>
bool PatternSet::FindOrInsert(std::string_view value) {
  const auto [head, tail] = WordsOf<kAnyDigit>(value);
  const Slot key = {head, tail, static_cast<std::uint32_t>(value.size())};
  for (std::size_t at = HomeOf(key);; at = (at + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[at];
    if (slot.head == head && slot.tail == tail && slot.size == key.size &&
        (key.size <= kInlineBytes || SameBeforeTail<kAnyDigit>(value, &text_[slot.offset]))) {
      return true;
    }
    if (slot.size == Slot::kFree) {
      Insert(value, key, slot);
      return false;
    }
  }
}

inline std::size_t PatternSet::HomeOf(const Slot& key) const {
  const std::uint64_t mixed = (key.head * kOddConstant + key.size) ^ key.tail;
  return ((mixed ^ (mixed >> 32)) * kOtherOddConstant) >> hash_shift_;
}

void PatternSet::Insert(std::string_view value, Slot key, Slot& free_slot) {
  key.offset = static_cast<std::uint32_t>(text_.size());
  free_slot = key;
  text_ += value;
  if (shape_.any_digit) {
    std::replace_if(
        text_.begin() + key.offset, text_.end(), [](char c) { return c > '0' && c <= '9'; }, '0');
  }
  CountVariety(std::string_view(text_).substr(key.offset));

  if (++count_ * (slots_.size() < kSparseSlots ? 8 : 2) <= slots_.size()) return;
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  --hash_shift_;
  for (const Slot& slot : old) {
    if (slot.size == Slot::kFree) continue;
    std::size_t at = HomeOf(slot);
    while (slots_[at].size != Slot::kFree) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

void PatternSet::CountVariety(std::string_view pattern) {
  for (std::size_t at = 0; at + 4 <= pattern.size(); ++at) {
    const std::uint64_t hash = (Load<std::uint32_t>(&pattern[at]) * kOddConstant) >> 32;
    std::uint64_t& word = seen_runs_[(hash >> 6) & (seen_runs_.size() - 1)];
    variety_ += (~word >> (hash & 63)) & 1;
    word |= std::uint64_t{1} << (hash & 63);
  }
}

bool PatternSet::Overfull() const {
  const std::size_t max_count = shape_.length < kMaxPatternBytes ? capacity_ / kCapacityPerPrefix
                                                                 : capacity_ * kValuesPerCapacity;
  return count_ > max_count || variety_ > capacity_ || text_.size() > capacity_ * kTextPerCapacity;
}

void PatternSet::Coarsen() {
  if (!shape_.any_digit && shape_.length == kMaxPatternBytes) {
    PatternSet folded = Reshaped({.any_digit = true});
    if (folded.count_ * 2 <= count_) {
      *this = std::move(folded);
      return;
    }
  }
  const std::size_t longest = std::ranges::max(Patterns(), {}, &std::string_view::size).size();
  *this = Reshaped({longest * 3 / 4, shape_.any_digit});
}

PatternSet PatternSet::Reshaped(Shape shape) const {
  PatternSet reshaped(capacity_, shape, std::min(count_, capacity_ / kCapacityPerPrefix));
  for (const std::string_view pattern : Patterns()) reshaped.FindOrInsert(pattern);
  return reshaped;
}

std::vector<std::string_view> PatternSet::Patterns() const {
  std::vector<std::string_view> patterns;
  patterns.reserve(count_);
  for (const Slot& slot : slots_) {
    if (slot.size != Slot::kFree) patterns.emplace_back(text_.data() + slot.offset, slot.size);
  }
  return patterns;
}

StateId PatternSet::AddTo(Automaton& automaton) const {
  std::vector<std::string_view> patterns = Patterns();
  std::ranges::sort(patterns);
  return SortedPatternBuilder{automaton, shape_.length, shape_.any_digit}.Build(patterns, 0);
}

std::size_t PatternSet::memory_bytes() const {
  return slots_.capacity() * sizeof(Slot) + text_.capacity() +
         seen_runs_.capacity() * sizeof(std::uint64_t);
}

}  // namespace weir::pruning
