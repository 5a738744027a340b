#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/query/scan.h"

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
    AddTo(lines);
    entry_.filter_times.clear();
    if (IsKeyed(entry_.kind)) AddTo(keyed);
    return {};
  }

  std::vector<std::string> lines;
  std::vector<std::string> keyed;  // Keyed state and timers as a cut shows them: no filter times.

 private:
  void AddTo(std::vector<std::string>& all) const {
    AppendDumpLine(entry_, all.emplace_back());
    all.back().pop_back();
  }

  DumpEntry entry_;
};

}  // namespace weir::test
