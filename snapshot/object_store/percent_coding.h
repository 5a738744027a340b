#pragma once

#include <string>
#include <string_view>

namespace weir {

// Writes every byte as %XX but for letters, digits, "-._~" and those in `keep`.
std::string PercentEncode(std::string_view bytes, std::string_view keep = {});

// A '%' that two hexadecimal digits do not follow stands for itself.
std::string PercentDecode(std::string_view text);

}  // namespace weir
