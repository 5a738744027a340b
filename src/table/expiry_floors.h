#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "table/row.h"
#include "table/stored_key.h"

namespace weir {

// What earlier runs of a job have expired of one state's rows in one file. A restored instance
// starts with new clocks, and may join files whose clocks differed. So each file is read as if it
// had been compacted at the end of its run, and nothing depends on whether it really was.
struct ExpiryFloor {
  static constexpr std::int64_t kExpired = INT64_MIN;

  // The stamp that now counts for a stored one, or kExpired.
  std::int64_t Restamp(std::int64_t stamp) const {
    if (stamp == kEndOfTime) return final_stamp;
    return cutoff.Expires(stamp) ? kExpired : stamp;
  }

  Cutoff cutoff;
  // Stands for stamps at the end of time, from which no TTL could ever run out.
  std::int64_t final_stamp = kEndOfTime;
};

class ExpiryFloors {
 public:
  // `later` applies to what the state's floor so far has left.
  void Add(StateId state, const ExpiryFloor& later);

  ExpiryFloor Of(StateId state) const;
  const std::map<StateId, ExpiryFloor>& by_state() const { return by_state_; }

  // What is left of a stored row, which may be nothing. It points into `row` or `scratch`.
  std::string_view Apply(std::string_view key, std::string_view row, std::string& scratch) const {
    return by_state_.empty() || !IsStamped(row) ? row : Restamp(Of(StateOf(key)), row, scratch);
  }

 private:
  static std::string_view Restamp(const ExpiryFloor& floor, std::string_view bytes,
                                  std::string& scratch);

  std::map<StateId, ExpiryFloor> by_state_;
};

}  // namespace weir
