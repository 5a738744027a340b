#pragma once

// States that each keep to one way of changing, beside a model that counts their bytes.

#include <cstdint>
#include <memory>
#include <string>

#include "stress/basics.h"
#include "support/job.h"

namespace weir::stress {

class Habit {
 public:
  // What a row counts as beside its value: about its stored key.
  static constexpr std::uint64_t kBytesPerRow = 32;

  static std::unique_ptr<Habit> Draw(std::string name, Random& random);
  virtual ~Habit() = default;

  // The changes between two snapshots. Both clocks count the rounds.
  virtual void Play(test::TestJob& job, std::int64_t round) = 0;
  // Compares every entry with the model.
  virtual void Check(test::TestJob& job) = 0;

  std::string description;
  std::uint64_t changed_bytes = 0;
  std::uint64_t live_bytes = 0;
};

}  // namespace weir::stress
