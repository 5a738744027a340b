#pragma once

// The forms in which `weir dump` and `weir query` print entries.

#include <cstdint>
#include <memory>

#include "tools/input/csv_writer.h"
#include "tools/inspect/query/scan.h"
#include "tools/inspect/query/state_layout.h"

namespace weir::tool {

class EntryPrinter : public query::EntrySink {
 public:
  Status End() final {
    ++entries_;
    return EndEntry();
  }
  void Remark(const std::string& text) final;

  // Prints what it still holds. After a failure that is only the entries that it was given, while a
  // whole answer may also have a count or a header with no rows.
  virtual Status Finish(bool /*is_whole*/) { return {}; }

  std::uint64_t entries() const { return entries_; }

 private:
  virtual Status EndEntry() = 0;

  std::uint64_t entries_ = 0;
};

std::unique_ptr<EntryPrinter> PrintJsonLines();
std::unique_ptr<EntryPrinter> PrintCount();
std::unique_ptr<EntryPrinter> PrintCsv(query::StateLayout layout, input::FormulaGuard guard);
std::unique_ptr<EntryPrinter> PrintTable(query::StateLayout layout);

}  // namespace weir::tool
