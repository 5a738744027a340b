#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "support/files.h"
#include "weir/backend.h"
#include "weir/repository.h"
#include "weir/serializer.h"

namespace weir::test {

struct Sample {
  std::int64_t id = 0;
  std::uint64_t mask = 0;
  double ratio = 0;
  float weight = 0;
  std::optional<std::string> label;
  WEIR_FIELDS(Sample, id, mask, ratio, weight, label);
};

// A job with state of every kind that tells all that it sees. Its keys are i64, and its numbers are
// often those that JSON makes hard.
class SampleJob {
 public:
  struct Setup {
    std::uint32_t parallelism = 2;
    KeyHash key_hash = KeyHash::kXxh3;
    std::int64_t now = 0;
    std::string restore;                              // A snapshot to start from.
    std::function<void(StateDescriptor&)> redeclare;  // Optional.
  };

  SampleJob(std::uint64_t seed, const Setup& setup);
  ~SampleJob();

  // Takes a tick of the clock for each step. Returns each answer of the backend, in order.
  std::vector<std::string> Run(int steps);

  // Writes to the value state "value", whose fields are all indexed.
  void Put(std::int64_t key, const std::string& bytes);
  void Publish(const std::string& root);
  void Publish(const Repository& repository);  // Snapshots of one repository share files.

  Sample RandomSample();

 private:
  struct Instance;
  Instance& Enter(std::int64_t key, KeyGroup host_group);
  void StepKeyed();
  void StepUnkeyed();
  void FireTimers();
  void ReadUnkeyed();

  std::mt19937_64 random_;
  Setup setup_;
  TempDir directory_;
  std::vector<std::unique_ptr<Instance>> instances_;
  std::vector<std::string> seen_;
};

}  // namespace weir::test
