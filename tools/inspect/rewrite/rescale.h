#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/operator_shares.h"
#include "tools/inspect/rewrite/draft.h"

namespace weir::rewrite {

// For every operator. What is left out stays as it is.
struct Scale {
  std::optional<std::uint32_t> parallelism;
  std::optional<std::uint32_t> key_groups;
};

// What one instance gets when it restores. Bytes are those of files.
struct InstancePlan {
  KeyGroupRange groups;
  std::uint64_t bytes = 0;  // Its own groups' share. With new groups, an even one is assumed.
  // The files that it fetches, whole. Zero with new groups, since those files do not exist yet.
  std::uint64_t files = 0;
  std::uint64_t file_bytes = 0;
  std::uint64_t operator_entries = 0;
  std::uint64_t operator_bytes = 0;
};

struct OperatorPlan {
  bool regroups() const { return key_groups != old_key_groups; }

  std::string name;
  std::uint32_t old_parallelism = 0;
  std::uint32_t old_key_groups = 0;
  std::uint32_t key_groups = 0;
  std::vector<InstancePlan> instances;
  std::vector<UnionSize> unions;  // As stored. Each instance gets all of each.
  Status union_limit;             // How a restore with the default limit would refuse them.
};

// Reads no file. Fails for whatever Rescale() would refuse.
Result<std::vector<OperatorPlan>> PlanRescale(const Source& source, const Scale& scale);

// Adds the snapshot at the new scale. Its tables are rewritten only if the groups change. Union
// lists are stored once, and not as the instances will have them.
Status Rescale(Source& source, const Scale& scale, Draft& draft);

}  // namespace weir::rewrite
