#pragma once

// Another max parallelism for Flink's state. The subtasks stay, as Flink deals key groups anew when
// it restores.

#include <cstdint>

#include "tools/inspect/rewrite/flink/savepoint_draft.h"

namespace weir::rewrite {

// Flink gives one group to an operator that cannot run in parallel, and refuses any other number
// for it. So that stays, unless the whole job has it.
std::uint32_t NewKeyGroups(const flink::Metadata& metadata, const flink::OperatorMetadata& op,
                           std::uint32_t wanted);

// Reads every key, and fails, naming the operator, for whatever Regroup() would refuse.
Status CheckRegrouping(FlinkCheckpoint& checkpoint, std::uint32_t key_groups);

// Each key's hash must lead to the group that it is in now, which proves that it is Java's.
Status Regroup(SavepointDraft& draft, std::uint32_t key_groups);

}  // namespace weir::rewrite
