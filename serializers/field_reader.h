#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serializers/type.h"

namespace weir {

// Reads one scalar field out of encoded values, for indexes and predicates. Extract() and Parse()
// both give the field's top-level encoding, so equality and order are those of the bytes.
// It owns what it needs, and is safe to use from several threads.
class FieldReader {
 public:
  // A path is struct field names and tuple positions joined by dots, such as "offer.price" or
  // "0"; it passes through optionals, and is empty for a type that is itself a scalar. Where a
  // name with a dot makes it ambiguous, the longer name wins; write "a".b to mean the shorter.
  // Fails with kNotFound if there is no such field, and kInvalidArgument if it is not a scalar.
  static Result<FieldReader> Resolve(const Type& type, std::string_view path);

  TypeKind kind() const { return kind_; }

  // Yields nullopt if an optional on the way is null. The result points into `encoded`, or into
  // `scratch` if a string had escapes. Fails with kCorruption if the field cannot be reached or
  // is not valid; other damage may go unseen.
  Result<std::optional<std::string_view>> Extract(std::string_view encoded,
                                                  std::string& scratch) const;

  // The encoding of text from a command line, as ParseScalar() reads it.
  Result<std::string> Parse(std::string_view text) const;

  // Whether two paths into one type lead to the same field.
  bool IsSameAs(const FieldReader& other) const { return steps_ == other.steps_; }

 private:
  // A move towards the field. A drain takes these for each row, so like neighbours share one.
  struct Step {
    enum class Over { kBytes, kStrings, kValue, kMarkerOfOptional };

    Over over;
    std::size_t count = 0;  // Of the bytes or strings.
    Type value;

    friend bool operator==(const Step&, const Step&) = default;
  };

  FieldReader() = default;
  void StepOver(const Type& type);

  std::string path_;
  TypeKind kind_ = TypeKind::kBytes;
  bool whole_value_ = false;
  std::vector<Step> steps_;
};

}  // namespace weir
