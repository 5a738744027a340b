#pragma once

#include <string>
#include <string_view>

#include "weir/status.h"

namespace weir {

// Ends the names of the directory store's temporary files, and so no object's.
inline constexpr std::string_view kUploadSuffix = ".weir-upload";

// A name is segments joined by '/', in at most 700 bytes of UTF-8 with no control character. A
// segment has 1 to 200 bytes, is neither "." nor "..", and does not end in kUploadSuffix. So a name
// stays inside its root, and means the same in every store.
Status CheckObjectName(std::string_view name);

// Accepts what some name starts with, the empty string included.
Status CheckObjectPrefix(std::string_view prefix);

// 32 random hexadecimal digits, to tell one write from all others.
std::string NewWriteId();

}  // namespace weir
