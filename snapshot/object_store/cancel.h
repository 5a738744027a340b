#pragma once

#include <stop_token>

#include "weir/status.h"

namespace weir {

inline Status CheckCancelled(const std::stop_token& cancel) {
  if (!cancel.stop_requested()) return {};
  return {StatusCode::kCancelled, "the transfer was cancelled"};
}

}  // namespace weir
