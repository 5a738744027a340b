#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir::tool {

// One line on standard error that shows how far long work has come. It appears only on a terminal,
// and only once the work has taken a moment. For one thread at a time.
class ProgressBar {
 public:
  // A command that streams to standard output says so, and gets no bar if that is a terminal too.
  explicit ProgressBar(std::string label, bool streams_output = false);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  // Costs one reading of the clock. Without a total, only the label and `detail` are shown.
  void Update(std::uint64_t done, std::optional<std::uint64_t> total, std::string_view detail = "");

  // Takes the line off the screen until the next update.
  void Clear();

 private:
  std::string label_;
  bool enabled_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace weir::tool
