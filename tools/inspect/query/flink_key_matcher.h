#pragma once

#include <simdjson.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/flink/value.h"
#include "tools/inspect/query/inquiry.h"

namespace weir::query {

// Compares Query::key with Flink's keys. It is JSON if that fits their type, and else plain text.
class FlinkKeyMatcher {
 public:
  explicit FlinkKeyMatcher(std::string wanted);

  // With `has_tail`, the bytes of an undecoded key go on with what follows it.
  Match MatchKey(const flink::Value& key, bool has_tail);

  // The serializer that is to blame for the latest Match::kUndecodable.
  const std::string& undecoded_serializer() const { return undecoded_serializer_; }

  // The type of some key, if there were keys and the wanted one fitted the type of none.
  std::optional<std::string> UnfitType() const { return ever_fitted_ ? std::nullopt : unfit_type_; }

 private:
  using Json = simdjson::dom::element;

  // These clear `fits_` if what is wanted is no value of the stored one's type.
  Match MatchJson(const flink::Value& stored, Json wanted, bool has_tail);
  Match MatchJsonScalar(const flink::Value& stored, Json wanted);
  Match MatchJsonParts(const flink::Value& stored, Json wanted, bool has_tail);
  Match MatchFields(const flink::Value& stored);
  Match MatchText(const flink::Value& stored, std::string_view wanted);
  Match Undecodable(const flink::Value& stored);

  std::string text_;
  std::vector<Operand> fields_;  // Of the text.
  simdjson::dom::parser parser_;
  std::optional<Json> json_;
  std::map<std::string, Predicate, std::less<>> equalities_;  // By operand.

  bool fits_ = true;
  bool ever_fitted_ = false;
  std::optional<std::string> unfit_type_;
  std::string undecoded_serializer_;
  std::string scratch_;
};

}  // namespace weir::query
