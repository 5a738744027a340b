#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "snapshot/repository/root.h"
#include "weir/function_ref.h"

namespace weir {

// Lets the collector go on past the requests that fail, so that one denied action or one stubborn
// file does not keep all else. Thread-safe.
class Setbacks {
 public:
  explicit Setbacks(const Root& root) : root_(root) {}

  // Whether the request was made and succeeded. `step` is a literal, such as "delete a file".
  bool Try(std::string_view step, FunctionRef<Status()> request);

  // Adds one for each step that failed: how often, and its first cause.
  void AppendTo(std::vector<Status>& failures) const;

 private:
  struct Step {
    std::string_view name;
    Status first;
    std::uint64_t failures = 0;
  };

  const Root& root_;
  mutable std::mutex mutex_;
  std::vector<Step> failed_;
  std::chrono::system_clock::duration time_lost_{};
};

}  // namespace weir
