#pragma once

#include <string>
#include <string_view>

namespace weir::flink {

// The id that Flink gives the operator with this uid, in 32 hexadecimal digits.
std::string OperatorIdOf(std::string_view uid);

}  // namespace weir::flink
