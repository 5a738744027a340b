#pragma once

// Takes apart the JSON that a dump prints, and keeps the text of each part: a parser would respell
// its numbers. It is for that JSON only, which is valid and has no spaces.

#include <string>
#include <string_view>

namespace weir::query {

// The elements of an array or the members of an object, or the elements in a piece of a list as an
// EntrySink gets it.
class JsonParts {
 public:
  explicit JsonParts(std::string_view json) : rest_(json), named_(json.starts_with('{')) {}

  bool Next();
  std::string_view name() const { return name_; }  // A JSON string, or empty in an array.
  std::string_view value() const { return value_; }

 private:
  std::string_view TakeAfterSeparator();

  std::string_view rest_;
  bool named_;
  std::string_view name_;
  std::string_view value_;
};

// Whether it is an array, or an object that does not merely spell bytes in hex.
bool HasParts(std::string_view json);

// A value and the stamp of its TTL, which is empty if it has none.
struct Stamped {
  static Stamped Split(std::string_view json);

  std::string_view stamp;
  std::string_view value;
};

// The text of a JSON string. It points into `json` or `scratch`.
std::string_view Unescaped(std::string_view json, std::string& scratch);

}  // namespace weir::query
