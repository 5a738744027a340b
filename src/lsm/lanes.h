#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "lsm/survey.h"
#include "lsm/table_set.h"

namespace weir {

// What one reference holds of a lane, in bytes on disk, as far as statistics and samples tell.
struct Holding {
  double live() const { return (table + values) * (1 - garbage); }

  const TableRef* ref = nullptr;
  KeyRange keys;
  double table = 0;
  double values = 0;   // Those that its rows point to.
  double garbage = 0;  // The part of both that is dead.
  // With its share of what nobody sees in the table file, and of what nobody points to in the value
  // files.
  double held = 0;
};

// States that are compacted together: a large one alone, or all the small ones of a family.
struct Lane {
  double held() const;
  double waste() const;

  Family family = Family::kRows;
  std::vector<StateId> states;    // Ascending.
  std::vector<Holding> holdings;  // Newest first, and by key within a sequence.
};

// An instance's files, as compaction sees them. It must not outlive its arguments.
class Lanes {
 public:
  // A state with `own_lane_bytes` may have a lane to itself.
  Lanes(const TableSet& tables, const Survey& survey, const RowRules& rules,
        std::uint64_t own_lane_bytes);

  const std::vector<Lane>& all() const { return lanes_; }

  // The part of a reference's rows that lies in the range.
  double PartWithin(const TableRef& ref, const KeyRange& range) const;
  // The part of a value file that rows point to.
  double UseOf(const StoredFile& value_file) const;
  std::size_t ReferencesTo(const StoredFile& value_file) const {
    return pointed_to_.at(value_file.hash).references;
  }
  double value_bytes() const { return value_bytes_; }

 private:
  struct Use {
    double bytes = 0;
    std::size_t references = 0;
  };

  double PartOfFile(const TableRef& ref, const KeyRange& range) const;
  double Garbage(const TableRef& ref, const Lane& lane, const RowRules& rules) const;

  const Survey& survey_;
  std::vector<Lane> lanes_;
  std::map<ContentHash, Use> pointed_to_;
  double value_bytes_ = 0;
};

}  // namespace weir
