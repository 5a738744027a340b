#pragma once

namespace weir {
[[noreturn]] void AbortOnBrokenInvariant(const char* condition, const char* file, int line);
}  // namespace weir

// For Weir's own bugs, in every build: going on could store wrong state. Bad input and bad disks
// get a Status.
#define WEIR_CHECK(condition)         \
  (__builtin_expect(!!(condition), 1) \
       ? void(0)                      \
       : ::weir::AbortOnBrokenInvariant(#condition, __FILE__, __LINE__))
