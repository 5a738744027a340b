#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <initializer_list>
#include <random>
#include <stdexcept>
#include <string>

#include "weir/status.h"

namespace weir::stress {

// Weir reported a failure. That is right only if a fault explains it.
struct Failure : std::runtime_error {
  explicit Failure(const Status& status) : std::runtime_error(status.ToString()) {}
};

// Weir broke a promise.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void Try(const Status& status) {
  if (!status.ok()) throw Failure(status);
}
template <typename T>
T Try(Result<T> result) {
  Try(result.status());
  return *std::move(result);
}

template <typename... Args>
void Expect(bool holds, fmt::format_string<Args...> otherwise, Args&&... arguments) {
  if (!holds) throw Violation(fmt::format(otherwise, std::forward<Args>(arguments)...));
}

// Gives the same numbers with every standard library, which the distributions do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t Next() { return engine_(); }
  std::uint32_t Below(std::uint64_t limit) { return static_cast<std::uint32_t>(Next() % limit); }
  bool OneIn(std::uint32_t n) { return Below(n) == 0; }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  // An index, with a chance in proportion to its weight. REQUIRES: some weight is positive.
  std::size_t Weighted(const auto& weights) {
    std::uint64_t total = 0;
    for (const std::uint32_t weight : weights) total += weight;
    std::size_t index = 0;
    for (std::uint32_t roll = Below(total); roll >= weights[index]; ++index) roll -= weights[index];
    return index;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace weir::stress
