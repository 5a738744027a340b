#include "tools/common/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "tools/common/console.h"

namespace weir::tool {
namespace {

constexpr std::chrono::milliseconds kFirstDraw(500);
constexpr std::chrono::milliseconds kBetweenDraws(100);
constexpr std::size_t kBarWidth = 24;
constexpr std::string_view kEraseLine = "\r\x1b[K";

bool CanRedraw() {
  const char* const terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t TerminalWidth() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(std::string label, bool streams_output)
    : label_(std::move(label)),
      enabled_(CanRedraw() && !(streams_output && isatty(STDOUT_FILENO) != 0)),
      next_draw_(std::chrono::steady_clock::now() + kFirstDraw) {}

void ProgressBar::Update(std::uint64_t done, std::optional<std::uint64_t> total,
                         std::string_view detail) {
  if (!enabled_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kBetweenDraws;

  std::string line = label_;
  if (total.value_or(0) > 0) {
    const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(*total));
    const std::string filled(static_cast<std::size_t>(share * kBarWidth), '#');
    line += fmt::format(" [{:{}}] {:3}%", filled, kBarWidth, static_cast<int>(share * 100));
  }
  line = Printable(fmt::format("{}  {}", line, detail));
  // A line that wraps could not be erased.
  PrintToStandardError(fmt::format("{}{:.{}}", kEraseLine, line, TerminalWidth() - 1));
  visible_ = true;
}

void ProgressBar::Clear() {
  if (std::exchange(visible_, false)) PrintToStandardError(kEraseLine);
}

}  // namespace weir::tool
