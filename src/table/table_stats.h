#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "table/table_info.h"

namespace weir {

// Gathers the key range, group extents and state statistics of a file while it is written.
class TableStats {
 public:
  explicit TableStats(Family family) : family_(family) {}

  // `bytes` are those of the key and the row, with its value wherever that is. REQUIRES: keys
  // ascend.
  void Add(std::string_view key, std::size_t scope_size, std::string_view row, std::size_t bytes);

  // What the rows alone tell. REQUIRES: a row was added.
  TableInfo Finish(std::string_view largest_key);

 private:
  // Keeps every `stride_`-th time, and halves itself when it is full.
  class TimeSample {
   public:
    void Add(std::int64_t time);
    std::vector<std::int64_t> Quantiles();

   private:
    std::vector<std::int64_t> kept_;
    std::uint64_t seen_ = 0;
    std::uint64_t stride_ = 1;
    std::int64_t latest_ = INT64_MIN;
  };

  struct State {
    StateStats stats;
    TimeSample times;
  };

  Family family_;
  std::string smallest_key_;
  std::vector<GroupExtent> groups_;
  std::uint64_t bytes_ = 0;
  std::uint64_t lowest_fragment_ = UINT64_MAX;
  std::uint64_t highest_fragment_ = 0;
  std::map<StateId, State> states_;
  State* current_ = nullptr;
};

}  // namespace weir
