#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "stress/basics.h"
#include "weir/remote_files.h"

namespace weir::stress {

// Fails, damages and delays remote reads, but never so often that a backend may give up.
// Thread-safe.
class FlakyStore {
 public:
  // `meanwhile` is what happens while a read is late.
  // Once the process `has_died`, reads fail in a way that is not retried until the deadline.
  FlakyStore(std::uint64_t seed, std::function<void()> meanwhile, std::function<bool()> has_died);

  // The result must not outlive this.
  std::shared_ptr<RemoteFiles> Wrap(std::shared_ptr<RemoteFiles> files);

  std::uint64_t reads() const { return reads_; }
  std::uint64_t mishaps() const { return mishaps_; }

 private:
  class Files;
  enum class Mishap : std::uint8_t { kNone, kFailure, kDamage, kDelay };

  Mishap Draw(std::string_view id, std::uint64_t& chance);

  const std::function<void()> meanwhile_;
  const std::function<bool()> has_died_;
  std::mutex mutex_;
  Random random_;
  const std::uint32_t reads_per_mishap_;
  std::map<std::string, int, std::less<>> failures_;
  std::set<std::string, std::less<>> damaged_;
  std::uint64_t reads_ = 0;
  std::uint64_t mishaps_ = 0;
};

}  // namespace weir::stress
