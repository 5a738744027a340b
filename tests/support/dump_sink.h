#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "snapshot/dump_entry.h"
#include "snapshot/query/scan.h"

namespace weir::test {

// Keeps each entry as its line of a dump, without the line break.
class DumpSink : public query::EntrySink {
 public:
  Status Begin(const DumpEntry& begun) final {
    entry_ = begun;
    return {};
  }
  Status Continue(std::string_view more) final {
    entry_.value += more;
    return {};
  }
  Status End() final {
    AppendDumpLine(entry_, lines.emplace_back());
    lines.back().pop_back();
    if (IsKeyed(entry_.kind)) keyed.push_back(lines.back());
    return {};
  }

  std::vector<std::string> lines;
  std::vector<std::string> keyed;  // Those of keyed state and timers.

 private:
  DumpEntry entry_;
};

}  // namespace weir::test
