#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "stress/basics.h"
#include "weir/repository.h"

namespace weir::stress {

// A job on the real file system, in a process of its own that is killed again and again. Its input
// follows from the seed, and its position is in operator state.
class KilledJob {
 public:
  // By state and key: a value, the elements of a list, or the times of timers.
  using Contents = std::map<std::pair<std::string, std::string>, std::vector<std::string>>;

  KilledJob(std::uint64_t seed, std::string directory);

  // Resumes the job at some parallelism, sends it SIGKILL at some moment, and checks the newest
  // snapshot against the model. Returns how many snapshots the job confirmed.
  std::uint64_t RunAndKill();

 private:
  void Check();

  const std::uint64_t seed_;
  const std::string directory_;
  Random random_;
  SnapshotId newest_confirmed_ = 0;
  std::uint64_t position_ = 0;
  Contents expected_;  // At that position.
};

}  // namespace weir::stress
