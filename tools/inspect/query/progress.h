#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace weir::query {

// Told now and then how much of a step is done. A total of zero is unknown. It may be empty.
using Progress =
    std::function<void(std::string_view step, std::uint64_t done, std::uint64_t total)>;

// Reports on a step that goes through a known number of small items.
class Counter {
 public:
  Counter(Progress progress, std::string_view step, std::uint64_t total)
      : progress_(std::move(progress)), step_(step), total_(total) {}

  void Tick() {
    if (++done_ % 1024 == 0 && progress_) progress_(step_, done_, total_);
  }

 private:
  Progress progress_;
  std::string_view step_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
};

}  // namespace weir::query
