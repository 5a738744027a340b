#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "table/row.h"
#include "table/table_info.h"

namespace weir {

// Summarises the rows of one table file, so that queries can skip it.
class TableIndexer {
 public:
  virtual ~TableIndexer() = default;

  virtual bool Indexes(StateId state) const = 0;
  // Sees each row that is not deleted, in key order, at least of the states that it indexes.
  virtual void Add(std::string_view key, std::string_view row) = 0;
  virtual std::vector<FieldSummary> Finish() = 0;
};

// What the states above the storage want done whenever their rows are written to a file.
struct RowRules {
  Cutoff CutoffOf(StateId state) const {
    const auto cutoff = cutoffs.find(state);
    return cutoff == cutoffs.end() ? Cutoff() : cutoff->second;
  }

  std::map<StateId, Cutoff> cutoffs;
  std::function<std::unique_ptr<TableIndexer>()> new_indexer;  // Empty if nothing is indexed.
};

}  // namespace weir
