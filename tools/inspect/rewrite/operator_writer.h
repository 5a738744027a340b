#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lsm/run_writer.h"
#include "tools/inspect/rewrite/draft.h"

namespace weir::rewrite {

// Decides where one file ends and the next begins. A list is one entry, and stays in one file.
class FileCutter {
 public:
  explicit FileCutter(std::uint64_t max_entries) : max_entries_(max_entries) {}

  // Takes each row in turn, with those of a list together. True if a new file begins with it.
  bool CutsBefore(Family family, std::string_view key, std::string_view row);

 private:
  std::uint64_t max_entries_;
  std::uint64_t entries_ = 0;
  std::uint64_t bytes_ = 0;
  std::string list_;  // The scope of the latest row, if that was a list's.
};

// Writes the rows of a whole operator, each once and none deleted, and deals the files to the parts
// whose groups they have. One file may serve several.
class OperatorWriter {
 public:
  // The tables of the `parts` are replaced. Files get filters for the indexed fields, and for those
  // of `more_fields` that a state has.
  OperatorWriter(Draft& draft, OperatorParts parts, std::uint64_t file_entries = UINT64_MAX,
                 const std::vector<std::string>& more_fields = {});

  // The keys of each family must ascend.
  Status Add(Family family, std::string_view key, std::string_view row);

  // Drains the sorter's rows into one file, which may overlap any other.
  Status AddFile(query::Sorter& rows);

  // Adds the parts to the draft.
  Status Finish();

 private:
  struct Stream {
    FileCutter cutter;
    std::unique_ptr<RunWriter> run;
  };

  std::unique_ptr<RunWriter> NewRun(Family family) const;
  Status Place(RunWriter& run, std::uint64_t sequence);

  Draft& draft_;
  OperatorParts parts_;
  TableHome home_;
  std::shared_ptr<const RowRules> rules_;
  std::array<Stream, 2> streams_;  // By family.
  std::uint64_t last_sequence_;
};

}  // namespace weir::rewrite
