#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "tools/inspect/rewrite/draft.h"

namespace weir::rewrite {

struct Imported {
  std::uint64_t entries = 0;
  // Values and list elements whose stamps are so old that a restore will not see them.
  std::uint64_t expired = 0;
};

// Makes a snapshot of dump lines, in any order. Operators, states, schemas, groups and clocks are
// those of another snapshot, none of whose entries is taken.
class Importer {
 public:
  // Both must outlive the importer. REQUIRES: like.RequireRewritableParts() passes.
  Importer(const Source& like, Draft& draft);
  ~Importer();

  // A key's group and instance follow from the key, whatever the line says, unless the host assigns
  // the groups.
  Status Add(std::string_view line, std::uint64_t line_number);

  // Adds the snapshot to the draft. Fails, naming both lines, if a keyed entry came twice.
  Result<Imported> Finish();

 private:
  class Job;
  std::unique_ptr<Job> job_;
};

}  // namespace weir::rewrite
