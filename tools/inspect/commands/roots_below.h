#pragma once

// For one who names a folder above a root, such as that of a Kafka Streams application.

#include <string>
#include <string_view>
#include <vector>

#include "weir/status.h"

namespace weir::tool {

// Empty if the URI is a root itself, or cannot be listed within a few seconds.
std::vector<std::string> RootsBelow(std::string_view uri);

// Adds them to a failure to find a snapshot. Any other status stays as it is.
Status ListingRoots(const Status& status, const std::vector<std::string>& roots);
Status ListingRootsBelow(std::string_view uri, const Status& status);

}  // namespace weir::tool
