// Between the C API's types and those of the tests.
#pragma once

#include <string>
#include <string_view>

#include "support/assertions.h"
#include "weir/weir.h"

namespace weir::test {

inline weir_bytes B(std::string_view text) { return {text.data(), text.size()}; }

inline std::string Text(weir_bytes bytes) {
  return {static_cast<const char*>(bytes.data), bytes.size};
}

inline void Ok(weir_code code) {
  Must(code == WEIR_OK ? Status() : Status(StatusCode::kIoError, weir_last_error()));
}

}  // namespace weir::test
