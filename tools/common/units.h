#pragma once

// Figures for people.

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace weir::tool {

std::string FormatCount(std::uint64_t count);                         // 220,330
std::string FormatCount(std::uint64_t count, std::string_view noun);  // 1 key, 4,272 keys
std::string FormatBytes(std::uint64_t bytes);                         // 512 B, 1.50 MiB
std::string FormatDuration(std::chrono::nanoseconds duration);        // 12.0 us, 1.25 s
std::string FormatShare(std::uint64_t part, std::uint64_t whole);     // 21.5%, or - of nothing

}  // namespace weir::tool
