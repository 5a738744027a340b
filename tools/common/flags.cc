#include "tools/common/flags.h"

#include <charconv>

#include "base/error.h"

namespace weir::tool {

Result<std::uint64_t> ParseNumber(std::string_view text, std::uint64_t min, std::uint64_t max) {
  std::uint64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc() && stop == end && number >= min && number <= max) return number;
  if (max == std::numeric_limits<std::uint64_t>::max()) {
    return Error(StatusCode::kInvalidArgument, "{} is not a whole number of {} or more",
                 Quote(text), min);
  }
  return Error(StatusCode::kInvalidArgument, "{} is not a whole number from {} to {}", Quote(text),
               min, max);
}

Flag& Flags::Switch(std::string name, std::string help, bool& out) {
  return Add({std::move(name), "", std::move(help), [&out](std::string_view) {
                out = true;
                return Status();
              }});
}

Result<std::string> Flags::ParseText(std::string_view text) {
  if (text.empty()) return Error(StatusCode::kInvalidArgument, "the value is empty");
  return std::string(text);
}

}  // namespace weir::tool
