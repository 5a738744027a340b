#pragma once

#include <algorithm>
#include <cstdint>

namespace weir {

// Remembers whether some reads of local files had to wait for the disk. While the page cache
// answers them, planning them ahead is wasted, and it looks again less and less often. Its time is
// the storage's count of reads from files.
class DiskGauge {
 public:
  bool is_slow() const { return trust_ > 0; }
  bool IsDue(std::uint64_t now) const { return is_slow() || now >= next_look_; }

  // Call it after each batch for which it was due.
  void Record(bool met_slow_read, std::uint64_t now) {
    if (met_slow_read) {
      trust_ = kTrustedBatches;
      pause_ = kShortestPause;
    } else if (trust_ > 1) {
      --trust_;
    } else {
      trust_ = 0;
      next_look_ = now + pause_;
      pause_ = std::min(2 * pause_, kLongestPause);
    }
  }

 private:
  // Hints pay even if the page cache has nine blocks in ten.
  static constexpr int kTrustedBatches = 8;
  static constexpr std::uint64_t kShortestPause = 256;
  static constexpr std::uint64_t kLongestPause = 8192;

  int trust_ = 0;
  std::uint64_t next_look_ = 0;
  std::uint64_t pause_ = kShortestPause;
};

}  // namespace weir
