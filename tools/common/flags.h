#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "weir/status.h"

namespace weir::tool {

struct Flag {
  std::string name;        // "--key", or "FILE" for an argument that is known by its place.
  std::string value_name;  // "COLS". A flag without one takes no value.
  std::string help;
  std::function<Status(std::string_view value)> set;
  bool required = false;
  bool repeatable = false;  // `set` is then called for each value.
};

// A whole number from `min` to `max`.
Result<std::uint64_t> ParseNumber(std::string_view text, std::uint64_t min, std::uint64_t max);

// The flags of a command. Each stores its value in `out`, a plain or an optional variable, and
// leaves it alone if the flag is not given.
class Flags {
 public:
  Flag& Add(Flag flag) { return flags_.emplace_back(std::move(flag)); }

  Flag& Switch(std::string name, std::string help, bool& out);

  // `parse` takes the text and returns a Result.
  Flag& Parsed(std::string name, std::string value_name, std::string help, auto& out, auto parse) {
    return Add({std::move(name), std::move(value_name), std::move(help),
                [&out, parse](std::string_view text) -> Status {
                  WEIR_ASSIGN_OR_RETURN(out, parse(text));
                  return {};
                }});
  }

  // Refuses the empty text, which an unset shell variable leaves.
  Flag& Text(std::string name, std::string value_name, std::string help, auto& out) {
    return Parsed(std::move(name), std::move(value_name), std::move(help), out, ParseText);
  }

  // Number<std::uint32_t>("--retain", "N", "...", options.retain, 1)
  template <typename T>
  Flag& Number(std::string name, std::string value_name, std::string help, auto& out, T min,
               T max = std::numeric_limits<T>::max()) {
    return Parsed(std::move(name), std::move(value_name), std::move(help), out,
                  [min, max](std::string_view text) -> Result<T> {
                    WEIR_ASSIGN_OR_RETURN(const std::uint64_t number, ParseNumber(text, min, max));
                    return static_cast<T>(number);
                  });
  }

  const std::deque<Flag>& all() const { return flags_; }

 private:
  static Result<std::string> ParseText(std::string_view text);

  std::deque<Flag> flags_;
};

}  // namespace weir::tool
