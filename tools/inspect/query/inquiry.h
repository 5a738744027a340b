#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/inspect/query/key_prefix.h"
#include "tools/inspect/query/predicate.h"
#include "tools/inspect/query/query.h"
#include "weir/function_ref.h"

namespace weir::query {

// Whether an entry is wanted. The least of several is their conjunction, the greatest their union.
enum class Match : std::uint8_t { kNo, kUndecodable, kYes };

inline Match MatchIf(bool passes) { return passes ? Match::kYes : Match::kNo; }

// A query while it runs, with what it could not judge so far. The query must outlive it.
class Inquiry {
 public:
  explicit Inquiry(const Query& query)
      : query_(query), predicates_(query.conditions.begin(), query.conditions.end()) {
    if (query.key_prefix) key_prefix_.emplace(*query.key_prefix);
  }

  const Query& query() const { return query_; }
  Predicate& predicate(std::size_t condition) { return predicates_[condition]; }
  KeyPrefix* key_prefix() { return key_prefix_ ? &*key_prefix_ : nullptr; }  // Null for none.

  // Some entry may be wanted or not. The scan goes on, so that the certain hits are all given.
  void MarkIncomplete(FunctionRef<Status()> cause) {
    if (incomplete_.ok()) incomplete_ = cause();
  }

  // As many hits as were asked for are certain, so those in doubt do not matter.
  void MarkComplete() { incomplete_ = {}; }

  // Fails if the answer is incomplete, or if only one side of a comparison by order has numbers.
  Status Conclude(FunctionRef<void(const std::string&)> remark) const {
    WEIR_RETURN_IF_ERROR(incomplete_);
    for (const Predicate& predicate : predicates_) WEIR_RETURN_IF_ERROR(predicate.Conclude(remark));
    return {};
  }

 private:
  const Query& query_;
  std::vector<Predicate> predicates_;
  std::optional<KeyPrefix> key_prefix_;
  Status incomplete_;
};

}  // namespace weir::query
