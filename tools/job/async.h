#pragma once

#include <future>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace weir::tool {

// std::async on a thread of its own, for work that returns a Status.
template <typename... Call>
Result<std::future<Status>> Async(Call&&... call) try {
  return std::async(std::launch::async, std::forward<Call>(call)...);
} catch (const std::system_error& error) {
  return Error(StatusCode::kOutOfMemory, "cannot start a thread: {}", error.code().message());
}

}  // namespace weir::tool
