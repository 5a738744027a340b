#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tools/inspect/rewrite/draft.h"
#include "tools/inspect/rewrite/edit.h"

namespace weir::rewrite {

// Takes keyed states out of the part. Their rows stay in its files, hidden, until compaction.
void DropKeyedStates(Part& part, FunctionRef<bool(const StateDescriptor&)> unwanted);

// Lays edits over a part's tables, as one new run. It reads only the entries that it changes.
class PartPatch {
 public:
  // The part and the draft must outlive it.
  PartPatch(Part& part, std::shared_ptr<const TableSet> tables, Draft& draft);

  // Returns what the entry held. It keeps its filter times unless the edit gives some, and they are
  // then filled in.
  Result<Content> Apply(const StateDescriptor& state, Edit& edit);

  // Adds the run to the part, and its files to the draft.
  Status Finish();

 private:
  Result<Content> ReadList(const StateDescriptor& state, const std::string& scope) const;
  Result<Content> ReadTimer(const Edit& edit, const std::string& key) const;
  Result<Content> ReadCell(const StateDescriptor& state, KeyParts key, bool& has_side_row) const;
  Status AddRow(Family family, std::string_view key, std::string_view row);

  Part& part_;
  const std::shared_ptr<const TableSet> tables_;
  Draft& draft_;
  query::Sorter rows_;
  std::uint64_t sequence_ = 1;
  std::uint64_t first_fragment_ = 1;
};

}  // namespace weir::rewrite
