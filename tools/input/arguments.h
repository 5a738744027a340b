#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/input/reader_options.h"
#include "tools/input/time_parser.h"
#include "weir/status.h"

namespace weir::input {

// Bytes, from "4096", "64M", "512MB" or "1.5GiB". Every unit is a power of 1024, in either case.
Result<std::uint64_t> ParseSize(std::string_view text);

// From "500ms", "90s", "1.5h" or "1h30m", with the units ms, s, m, h, d and w. Only "0" needs none.
Result<std::chrono::milliseconds> ParseDuration(std::string_view text);

// Names between commas. One that holds a comma goes in double quotes, as in CSV.
Result<std::vector<std::string>> ParseColumnList(std::string_view text);
std::string SpellColumnList(const std::vector<std::string>& names);

// "csv", "jsonl", "kcat", "console" or "debezium".
Result<Format> ParseFormat(std::string_view text);
std::string NameOf(Format format);

// Any text on one line, where a backslash and a t stand for a tab.
Result<std::string> ParseSeparator(std::string_view text);

// "dmy" or "mdy".
Result<DateOrder> ParseDateOrder(std::string_view text);

}  // namespace weir::input
