#pragma once

// For comparing a dump with lines from elsewhere.

#include <algorithm>
#include <string>
#include <string_view>

#include "serializers/json_integer.h"

namespace weir::test {

inline std::string WithWideIntegersQuoted(std::string_view json) {
  std::string out;
  for (std::size_t at = 0; at < json.size();) {
    const std::size_t end = std::min(json.find_first_of(":,[]}", at), json.size());
    AppendJsonInteger(json.substr(at, end - at), out);
    out += json.substr(end, 1);
    at = end + 1;
  }
  return out;
}

inline std::string WithoutFilterTimes(std::string dump) {
  constexpr std::string_view kMember = R"(,"filter_times":)";
  for (std::size_t at = dump.find(kMember); at != dump.npos; at = dump.find(kMember, at)) {
    dump.erase(at, dump.find('}', at) + 1 - at);
  }
  return dump;
}

}  // namespace weir::test
