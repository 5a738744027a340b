#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "stress/disk.h"

namespace weir::stress {

struct Scenario {
  struct ChosenFault {
    Fault fault;
    std::uint64_t operation;
  };

  std::uint64_t seed = 0;
  std::string directory;  // For the backends' locks. Their files are in memory.
  bool threads = false;
  bool is_short = false;  // A short history, with no fault but the chosen one.
  std::optional<ChosenFault> chosen;
};

struct Tally {
  std::uint64_t operations = 0;  // On the disk.
  std::uint64_t faults = 0;
  std::uint64_t errors = 0;  // That Weir reported, and a fault explains.
  std::uint64_t snapshots = 0;
  std::uint64_t restores = 0;
  std::uint64_t remote_reads = 0;
  std::uint64_t evictions = 0;
  std::uint64_t trace = 0;  // A digest of all that happened.
  double most_written = 0;  // For each byte changed.
  double most_kept = 0;     // For each byte live.
};

// Runs one job through snapshots, faults and restarts. Throws a Violation or a Failure.
Tally Simulate(const Scenario& scenario);

}  // namespace weir::stress
