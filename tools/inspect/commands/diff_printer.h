#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "tools/inspect/query/diff.h"

namespace weir::tool {

// Prints differences to standard output.
class DiffPrinter : public query::DiffSink {
 public:
  // Gives an operator's title. Without it, entries have theirs.
  using Titles = std::function<std::string_view(std::string_view operator_name)>;

  // Ends a text for people. JSON has no such line.
  virtual Status PrintCounts() const = 0;
};

std::unique_ptr<DiffPrinter> NewDiffPrinter(bool json, DiffPrinter::Titles titles = {});

}  // namespace weir::tool
