#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/query/source.h"
#include "weir/status.h"

namespace weir::query {

struct Damage {
  std::string file;  // Its whole path or URI. That of a manifest is the snapshot's.
  Status cause;      // kNotFound if it is missing.
  std::vector<std::string> snapshots;  // The URIs of those that need it, oldest first.
};

struct Verdict {
  std::vector<std::string> snapshots;
  std::uint64_t files = 0;  // Without manifests. One that snapshots share counts once.
  std::uint64_t bytes = 0;
  std::vector<Damage> damage;
  // What a restore depends on, and nothing can vouch for. Only Flink's checkpoints have any.
  std::vector<std::string> unchecked;
  bool has_checksums = true;  // For all of its keyed state.
};

// Reads all of the named snapshot, or of every snapshot in a root, and checks all that can
// be checked of what a restore needs.
Result<Verdict> Verify(std::string_view uri, const Progress& progress = {},
                       Paths paths = Paths::kNearby);

}  // namespace weir::query
