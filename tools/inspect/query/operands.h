#pragma once

// Lists of values as a command line gives them: between commas, and quoted as in CSV.

#include <string_view>
#include <vector>

#include "tools/inspect/query/query.h"

namespace weir::query {

enum class Spaces : bool { kKeep, kTrim };

Result<std::vector<Operand>> SplitOperands(std::string_view text, Spaces spaces);

// As a field of a key.
inline bool NamesNull(const Operand& operand) { return !operand.quoted && operand.text == "null"; }

std::string_view WithoutLeadingSpaces(std::string_view text);
std::string_view WithoutTrailingSpaces(std::string_view text);

}  // namespace weir::query
