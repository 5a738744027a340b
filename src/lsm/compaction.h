#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "lsm/compaction_plan.h"
#include "lsm/run_writer.h"

namespace weir {

// Writes the run that replaces the merge's inputs. Any failure to read fails the merge.
Result<std::vector<std::shared_ptr<const Table>>> WriteMerged(const TableSet& tables,
                                                              const Merge& merge,
                                                              const RowRules& rules,
                                                              const TableHome& home,
                                                              const std::stop_token& stop);

// The files of `tables` with `output` in place of the inputs, which keep their groups outside the
// merge. `fired_since` are the floors that drains have brought since the merge began.
std::vector<TableRef> ReplaceMerged(const TableSet& tables, const Merge& merge,
                                    const std::vector<std::shared_ptr<const Table>>& output,
                                    const Floors& fired_since);

}  // namespace weir
