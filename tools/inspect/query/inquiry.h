#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/inspect/query/query.h"
#include "tools/inspect/query/text_condition.h"
#include "weir/function_ref.h"

namespace weir::query {

// Whether an entry is wanted. The least of several is their conjunction, the greatest their union.
enum class Match : std::uint8_t { kNo, kUndecodable, kYes };

inline Match MatchIf(bool passes) { return passes ? Match::kYes : Match::kNo; }

// A query while it runs, with what it could not judge so far. The query must outlive it.
class Inquiry {
 public:
  explicit Inquiry(const Query& query)
      : query_(query), on_text_(query.conditions.begin(), query.conditions.end()) {}

  const Query& query() const { return query_; }
  TextCondition& OnText(std::size_t condition) { return on_text_[condition]; }

  // Some entry may be wanted or not. The scan goes on, so that the certain hits are all given.
  void MarkIncomplete(FunctionRef<Status()> cause) {
    if (incomplete_.ok()) incomplete_ = cause();
  }

  // Fails if the answer is incomplete, or if only one side of a comparison by order has numbers.
  Status Conclude(FunctionRef<void(const std::string&)> remark) const;

 private:
  const Query& query_;
  std::vector<TextCondition> on_text_;
  Status incomplete_;
};

}  // namespace weir::query
