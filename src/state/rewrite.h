#pragma once

// Passes over all rows of one state. They read a drained view of the files and write through the
// storage, so they stay within the budget.

#include "state/descriptors.h"
#include "state/keyed_state.h"

namespace weir {

// Whether rows stored under one TTL would be misread under the other.
bool TtlNeedsRewrite(const std::optional<Ttl>& stored, const std::optional<Ttl>& declared,
                     const Clocks& clocks);
bool TtlNeedsNewStamps(const std::optional<Ttl>& stored, const std::optional<Ttl>& declared);

// Brings the rows into the declared form. `migrate` may be empty. What has expired under the stored
// TTL is removed, and what has no stamp in the declared TTL's domain counts as written now.
Status RewriteState(StateContext& context, const StoredState& stored,
                    const StateDescriptor& declared, const Migration& migrate);

// REQUIRES: the state is not a timer queue.
Status EraseState(StateContext& context, const StoredState& state);

}  // namespace weir
