#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

namespace weir::bench {

// Asks the file system, and not Weir, how much a directory takes while this lives.
class DiskGauge {
 public:
  explicit DiskGauge(const std::string& directory);

  std::uint64_t peak() const { return peak_; }

 private:
  std::atomic<std::uint64_t> peak_ = 0;
  std::jthread sampler_;
};

}  // namespace weir::bench
