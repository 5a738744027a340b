#pragma once

#include <fmt/format.h>

#include <new>
#include <string>
#include <string_view>

#include "weir/status.h"

namespace weir {

// A failure with a formatted message: Error(StatusCode::kNotFound, "no state {}", Quote(name)).
template <typename... Args>
[[gnu::cold, gnu::noinline]] Status Error(StatusCode code, fmt::format_string<Args...> format,
                                          Args&&... arguments) {
  return {code, fmt::format(format, std::forward<Args>(arguments)...)};
}

// Runs `body`, which returns a Status or a Result, and makes a lack of memory its failure.
template <typename Body>
auto CatchOutOfMemory(const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return Status::OutOfMemory();
  }
}

// The failure of a system call, from errno: "cannot <action> '<path>': <reason>". A missing file is
// kNotFound, a name that is taken kAlreadyExists, and anything else kIoError.
Status SystemError(std::string_view action, std::string_view path);

// Users' bytes made safe for a terminal: valid UTF-8 stays, while control characters, direction
// overrides and stray bytes become \xNN.
std::string Printable(std::string_view bytes);

// Printable(bytes) in single quotes, shortened if it is long.
std::string Quote(std::string_view bytes);

}  // namespace weir
