#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "lsm/table_set.h"
#include "table/row_rules.h"

namespace weir {

// Finds out which of each file's samples are garbage. It remembers its findings, so each sample is
// looked up once in each newer run. For one thread at a time.
class Survey {
 public:
  struct Verdict {
    const Sample* sample;
    bool overridden = false;  // By a newer file.
    bool needless = false;    // A deletion that hides nothing.
  };

  Status Update(const TableSet& tables, const std::stop_token& stop);

  // None for a file that no update has seen.
  std::span<const Verdict> Of(const Table& table) const;

  static bool IsGarbage(const Verdict& verdict, const TableRef& ref, const RowRules& rules);

 private:
  struct Findings {
    std::weak_ptr<const Table> table;
    std::vector<Verdict> verdicts;
  };

  Status Examine(const TableSet& tables, const TableRef& ref, std::uint64_t known_sequence,
                 bool recheck_deletions, std::span<Verdict> verdicts);

  std::map<const Table*, Findings> findings_;
  std::uint64_t last_sequence_ = 0;  // Of the runs that the last update saw.
  bool has_remote_files_ = false;    // As of this update.
  LookUpBuffers buffers_;
};

}  // namespace weir
