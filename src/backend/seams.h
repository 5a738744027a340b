#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "weir/backend.h"

namespace weir {

class FileSystem;

// What tests, the simulator and benchmarks may change in a backend. Not part of the contract.
struct Seams {
  // Backend::Open(), or Backend::Restore() if there is a source.
  Result<std::unique_ptr<Backend>> Open(const BackendOptions& options,
                                        const RestoreSource* source = nullptr) const;

  // For a backend without threads: one piece of their work, or false if there is none.
  static bool StepDrain(Backend& backend);
  static bool StepCompaction(Backend& backend);
  static bool StepFetch(Backend& backend);

  // Has so many bytes leave its limited disk, or as many as can.
  static void Evict(Backend& backend, std::uint64_t bytes);

  // Aborts if one is broken. REQUIRES: no backend with the same budget is within a call.
  static void CheckInvariants(Backend& backend);

  // For the benchmark of what Backend::load() costs.
  static void TrackLoad(Backend& backend, bool enabled);

  FileSystem* file_system = nullptr;  // For all table files. It must outlive backend and cuts.
  bool threads = true;                // If not, whoever waits for background work does it.
  // Small values give small state the many files and slices of large state.
  std::optional<std::uint64_t> max_file_bytes;
  std::optional<std::uint64_t> slice_bytes;
};

}  // namespace weir
