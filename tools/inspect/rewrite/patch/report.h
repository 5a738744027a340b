#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tools/inspect/query/diff.h"

namespace weir::rewrite {

// What a patch did. It is told only once the result is stored, so it waits in the scratch folder.
class PatchReport {
 public:
  // What a dump shows of an entry's content.
  struct Shown {
    friend bool operator==(const Shown&, const Shown&) = default;

    std::string value;
    std::string filter_times;
  };

  struct Counts {
    std::array<std::uint64_t, 3> by_change = {};
    std::uint64_t unchanged = 0;  // Lines that give what was there.
    std::uint64_t absent = 0;     // Lines that delete what was not there.
    std::uint64_t first_absent_line = UINT64_MAX;
    std::uint64_t expired = 0;  // Values with stamps so old that a restore will not see them.
  };

  struct Dropped {
    std::string operator_name;
    std::optional<std::string> state;
  };

  explicit PatchReport(query::Scratch scratch) : differences_(std::move(scratch)) {}

  // The entry needs no value. A side is absent where there is no such entry.
  Status Add(std::uint64_t line, bool deletes, const DumpEntry& entry,
             const std::optional<Shown>& before, const std::optional<Shown>& after);
  void AddExpired(std::uint64_t values) { counts_.expired += values; }
  void Add(Dropped dropped) { dropped_.push_back(std::move(dropped)); }

  const Counts& counts() const { return counts_; }
  const std::vector<Dropped>& dropped() const { return dropped_; }

  // Hands over the differences, once, in the order of their lines.
  Status Tell(query::DiffSink& sink);

 private:
  query::Sorter differences_;
  Counts counts_;
  std::vector<Dropped> dropped_;
  // Each subtask has its copy of a broadcast map, and those that agree count once.
  std::set<std::pair<std::uint64_t, std::optional<std::string>>> broadcast_;
};

}  // namespace weir::rewrite
