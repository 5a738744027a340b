#pragma once

#include <deque>
#include <optional>
#include <string>

#include "tools/inspect/query/predicate.h"

namespace weir::query {

struct KeyShape {
  bool has_fields;
  std::size_t count;  // A scalar counts as one.
};

// What a key starts with, as plain text. For a key with fields it gives the first ones,
// between commas: "UA,15". The last of those is a prefix itself if its type has any, unless a comma
// ends it.
class KeyPrefix {
 public:
  explicit KeyPrefix(const std::string& text);

  // How many fields it constrains in such a key, or nullopt if it gives too many.
  std::optional<std::size_t> FieldsAmong(KeyShape key) const;

  // The test for one of those, or null if the text does not fit the type.
  // It stays valid while this stays in place.
  ScalarCondition* TestFor(std::size_t position, KeyShape key, const Scalar& like);

  // Whether a null passes in that field.
  bool TakesNull(std::size_t position, KeyShape key) const;

 private:
  struct Piece {
    explicit Piece(Operand of_operand);

    Operand operand;
    Predicate equal;
    Predicate starts;
  };

  bool IsOneText(KeyShape key) const;

  Piece whole_;  // For keys of one field, whose text may hold commas.
  std::deque<Piece> fields_;
  bool last_is_whole_ = false;
};

}  // namespace weir::query
