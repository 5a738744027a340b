#pragma once

// No exception may reach a host in another language.

#include "weir/status.h"

namespace weir::binding {

// REQUIRES: an exception is being handled.
Status StatusOfException() noexcept;

// Runs `body`, which returns a Status or a Result, and makes any exception its failure.
template <typename Body>
auto Catch(const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    return StatusOfException();
  }
}

inline Status StatusOf(const Status& status) { return status; }

template <typename T>
Status StatusOf(const Result<T>& result) {
  return result.status();
}

// In a library that was loaded at run time, the C library allocates a thread's variables at their
// first use, and aborts if it cannot. This uses those that a throw needs, while there is memory.
void PrepareThreadToThrow() noexcept;

}  // namespace weir::binding
