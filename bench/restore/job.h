#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "weir/backend.h"
#include "weir/raw_state.h"
#include "weir/repository.h"

namespace weir::bench {

inline constexpr std::size_t kValueBytes = 200;

// How often each key has been written, from which its value follows. Instances share it.
using Versions = std::vector<std::uint32_t>;

// One instance of a job with one value state, which ends the process if a read is wrong.
class Instance {
 public:
  Instance(const BackendOptions& options, const RestoreSource* source, Versions& versions);

  Backend& backend() const { return *backend_; }
  bool Owns(std::uint64_t key) const;

  // Of its own keys. The share of a skewed one falls as one over its number.
  std::uint64_t AnyKey();
  std::uint64_t SkewedKey();

  void Prefetch(std::span<const std::uint64_t> keys) const;
  void Read(std::uint64_t key);
  void Write(std::uint64_t key);

 private:
  Versions& versions_;
  std::mt19937_64 random_;
  std::unique_ptr<Backend> backend_;
  RawValueState state_;
};

class Job {
 public:
  using Work = std::function<void(Instance&)>;

  // Each instance starts on a thread of its own, and goes straight on with `work`.
  Job(BackendOptions options, const RestoreSource* source, Versions& versions, const Work& work);

  void OnEachInstance(const Work& work);
  SnapshotInfo Save(const Repository& repository);
  std::uint64_t Sum(std::uint64_t Metrics::* metric) const;

 private:
  std::vector<std::optional<Instance>> instances_;
};

}  // namespace weir::bench
