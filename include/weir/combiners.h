#pragma once

// Aggregates whose result depends neither on the order of the inputs nor on how they are split.

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weir/state.h"

namespace weir {

// An aggregate makes that promise with `static constexpr bool kAssociativeAndCommutative = true`.
template <typename A>
concept Combiner = Aggregate<A> && A::kAssociativeAndCommutative;

struct Count {
  struct Input {};
  using Accumulator = std::uint64_t;
  static constexpr bool kAssociativeAndCommutative = true;

  static void Add(Accumulator& count, Input) { ++count; }
  static void Merge(Accumulator& count, Accumulator part) { count += part; }
  static Accumulator Finish(Accumulator count) { return count; }
};

// Integers wrap around. Floating point rounds differently in each order, so its sum is no Combiner.
template <Serializable T>
  requires std::is_arithmetic_v<T>
struct Sum {
  using Input = T;
  using Accumulator = T;
  static constexpr bool kAssociativeAndCommutative = std::integral<T>;

  static void Add(T& sum, T value) {
    if constexpr (std::integral<T>) {
      sum = static_cast<T>(static_cast<std::uint64_t>(sum) + static_cast<std::uint64_t>(value));
    } else {
      sum += value;
    }
  }
  static void Merge(T& sum, T part) { Add(sum, part); }
  static T Finish(T sum) { return sum; }
};

namespace detail {

template <Serializable T, bool kGreatest>
struct Extreme {
  using Input = T;
  using Accumulator = std::optional<T>;
  static constexpr bool kAssociativeAndCommutative = true;

  static void Add(Accumulator& best, const T& value) {
    if (!best ||
        std::is_lt(kGreatest ? std::strong_order(*best, value) : std::strong_order(value, *best))) {
      best = value;
    }
  }
  static void Merge(Accumulator& best, const Accumulator& part) {
    if (part) Add(best, *part);
  }
  static T Finish(const Accumulator& best) { return best.value_or(T()); }
};

}  // namespace detail

// By std::strong_order, in which -0.0 and NaN have their places too.
template <Serializable T>
using Min = detail::Extreme<T, false>;
template <Serializable T>
using Max = detail::Extreme<T, true>;

}  // namespace weir
