#pragma once

// Any bytes as JSON. What is written is safe on a terminal: control characters, line separators
// and characters that change the direction of text are escaped.

#include <string>
#include <string_view>

namespace weir {

// A JSON string, or AppendJsonHex() if the text is not valid UTF-8.
void AppendJsonString(std::string_view text, std::string& out);

// {"hex":"00ff"}
void AppendJsonHex(std::string_view bytes, std::string& out);

// The key that stands for a name in a JSON object, where only valid UTF-8 can go: the name itself,
// or else its quoted spelling in the type language. No two names have the same key.
// The result points into `name` or `scratch`.
std::string_view JsonKeyOf(std::string_view name, std::string& scratch);

}  // namespace weir
