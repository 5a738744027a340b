#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "timed_coding.h"
#include "timed_store.h"

namespace weir::kafka {

// One page of a scan over many keys, in TimedQuery::Order::kBySegment.
//
// Within a segment an entry's place is its key and its time together. That is the order of the
// index, except that the entries of a key may lie among those of longer keys that start with it. So
// places wait in a set until no key that is still to come can precede them.
class TimedStore::SegmentScan {
 public:
  // `visit` must end the scan within the query's limit.
  SegmentScan(const TimedStore& store, const TimedQuery& query, Visitor visit)
      : store_(store), query_(query), visit_(visit) {}

  Status Run();

 private:
  Result<std::optional<std::int64_t>> FirstSegmentOf(std::int64_t low, std::int64_t high) const;
  Status ScanSegment(std::int64_t segment);
  Status TakeKey(std::string_view key);
  Status Load(std::string_view key);
  Status LoadPrefixesOf(std::string_view bytes);
  Status Deliver(std::optional<std::string_view> until);

  const TimedStore& store_;
  const TimedQuery& query_;
  Visitor visit_;
  bool more_ = true;

  // Of the segment that is being scanned.
  std::int64_t segment_ = 0;
  TimedQuery within_;
  std::set<std::string, std::less<>> waiting_;
  std::optional<std::string> delivered_;  // The last place.
};

}  // namespace weir::kafka
