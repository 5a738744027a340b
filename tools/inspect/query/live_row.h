#pragma once

#include <optional>
#include <string_view>

#include "backend/part.h"
#include "lsm/table_set.h"
#include "weir/function_ref.h"

namespace weir::query {

Result<KeyParts> ParseStoredKey(Family family, std::string_view stored_key);

// ResolveRow(), for the newest version of a row of this state, whose form it checks.
Result<std::optional<Row>> ReadLiveRow(const Part& part, const TableSet& tables,
                                       const StateDescriptor& state, const KeyParts& key,
                                       std::string_view bytes);

// Visits the elements of a list's row that have not expired.
Status ForEachElement(const Row& row, Cutoff cutoff, FunctionRef<Status(const ListElement&)> visit);

}  // namespace weir::query
